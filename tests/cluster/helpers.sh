# shellcheck shell=bash
# What the sessions on the cluster share.

export HADOOP_CLIENT_OPTS=${HADOOP_CLIENT_OPTS:--XX:TieredStopAtLevel=1}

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
