# shellcheck shell=bash
# What the sessions on the cluster share.

# Runs a command with its messages in the file `log`, and shows their end if it fails.
quietly() { "$@" >log 2>&1 || { tail -n 30 log && return 1; }; }

# The rows of a job's output folder, its parts merged.
rows() { hadoop fs -cat "$1/part-*" | sort; }

# Compares those with the rows of a local run, which may not be empty.
same_as_local() {
  run-local.sh "${@:2}" | sort >expected && [[ -s expected ]] && rows "$1" | cmp - expected
}

# A counter of the last job.
counter() { sed -n "s/^\s*$1=//p" log; }

# So many records `amount,path`.
records() { awk -v count="$1" 'BEGIN { for (n = 1; n <= count; n++) print n % 1000 ",/d" n % 7 "/é" n % 101 "/f" n % 13 }'; }

# Spark's options for real executors, and for a session that starts sooner. Both reach HDFS.
spark_options() {
  echo --master "$1" --conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=4 \
    --conf "spark.hadoop.fs.defaultFS=$(grep -om 1 'hdfs://[^<]*' "$HADOOP_HOME/etc/core-site.xml")" \
    --driver-java-options -XX:TieredStopAtLevel=1
}

# Runs the launcher with its messages in the file `log`, on the master in MASTER.
on_spark() {
  local options
  read -ra options < <(spark_options "${MASTER:-local[2]}")
  run-spark.sh "$@" -- "${options[@]}" 2>log || { tail -n 1 log | sed 's|hdfs://[^/]*||' && return 1; }
}

# Runs the statements on standard input, with Hive's support.
spark_sql() {
  local options
  read -ra options < <(spark_options 'local[2]')
  cat >statements.sql
  spark-sql -S "${options[@]}" -f statements.sql 2>log || { tail -n 30 log && return 1; }
}
