#!/usr/bin/env bash
# Runs a command beside HDFS and YARN: with-cluster.sh COMMAND [ARGUMENT]...
#
# Both live in namespaces of their own. The network there has only loopback, and when the command
# or this script ends, the kernel ends every daemon. The command finds hadoop, hdfs, pig, oozie,
# hbase, spark-submit and spark-sql on PATH, and a scratch folder in RIG. With RIG_DAEMONS=none, HDFS
# and YARN do not start. With RIG_QUICK=1, the JVMs are set to start soon rather than to run fast, as
# suits tests but no benchmark.
set -euo pipefail
here=$(dirname -- "$(readlink -f -- "$0")")

if [[ $$ != 1 ]]; then
  export JARS
  JARS=$(readlink -m -- "$here/../../target/rig")
  for part in hadoop oozie pig hbase; do
    if ! cmp -s "$here/$part/pom.xml" "$JARS/$part/pom.xml"; then
      rm -rf "${JARS:?}/$part"
      mvn -q -B -f "$here/$part/pom.xml" dependency:copy-dependencies -DoutputDirectory="$JARS/$part" >&2
      cp "$here/$part/pom.xml" "$JARS/$part"
    fi
  done
  if ! cmp -s "$here/spark-requirements.txt" "$JARS/spark/requirements.txt"; then
    python3 -m venv --clear "$JARS/spark"
    "$JARS/spark/bin/pip" install --quiet --requirement "$here/spark-requirements.txt" >&2
    cp "$here/spark-requirements.txt" "$JARS/spark/requirements.txt"
  fi
  export RIG
  RIG=$(mktemp -d)
  trap 'rm -rf "$RIG"' EXIT
  user=()
  [[ $EUID == 0 ]] || user=(--map-root-user)
  unshare "${user[@]}" --net --uts --pid --mount-proc --fork --kill-child "$0" "$@"
  exit
fi

ip link set lo up
hostname localhost
export JAVA_HOME HADOOP_HOME=$RIG/home PATH=$RIG/home/bin:$PATH LC_ALL=C.UTF-8
JAVA_HOME=$("$here/jdk.sh")
PATH=$JAVA_HOME/bin:$PATH
unset HADOOP_STREAMING_JAR HADOOP_CONF_DIR
export SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON=$JARS/spark/bin/python
SPARK_HOME=$(echo "$JARS"/spark/lib/python*/site-packages/pyspark)
PATH=$SPARK_HOME/bin:$PATH
[[ ${RIG_DAEMONS:-} != none ]] || exec "$@"

# Laid out as a distribution is, so that run-hadoop.sh has to find the streaming jar.
mkdir -p "$HADOOP_HOME"/{bin,etc,share/hadoop/tools/lib}
ln -s "$JARS"/hadoop/hadoop-streaming-*.jar "$HADOOP_HOME/share/hadoop/tools/lib"
for tool in hadoop hdfs pig oozie hbase; do ln -s "$here/tool.sh" "$HADOOP_HOME/bin/$tool"; done
cp "$here/log4j.properties" "$here/hbase/hbase-site.xml" "$HADOOP_HOME/etc"
javac -nowarn -proc:none -cp "$JARS/hadoop/*:$JARS/oozie/*:$JARS/hbase/*:$JARS/pig/*" -d "$RIG/classes" "$here"/java/*.java

if [[ -n ${RIG_QUICK:-} ]]; then
  export RIG_JAVA_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC" RIG_SHARED="$RIG/site.jar:$JARS/hadoop/*"
fi
HADOOP_CLIENT_OPTS=${RIG_QUICK:+-XX:DumpLoadedClassList=$RIG/loaded.txt} \
  hadoop Cluster "$RIG" "$JARS/hadoop/*" >"$RIG/cluster.log" 2>&1 &
until [[ -e $RIG/ready ]]; do
  kill -0 $! 2>/dev/null || { cat "$RIG/cluster.log" >&2 && exit 1; }
  sleep 0.2
done

# Half of a short JVM's life goes on loading classes, most of which the daemons have loaded too. An archive
# of those serves each JVM whose class path starts with RIG_SHARED, which may have only jars.
if [[ -n ${RIG_QUICK:-} ]]; then
  jar --create --file "$RIG/site.jar" -C "$HADOOP_HOME/etc" . -C "$RIG/classes" .
  # The daemons still write that list.
  sed '$d' "$RIG/loaded.txt" >"$RIG/whole-lines.txt"
  java -XX:+UseSerialGC -Xshare:dump -XX:SharedClassListFile="$RIG/whole-lines.txt" \
    -XX:SharedArchiveFile="$RIG/shared.jsa" -cp "$RIG_SHARED" >"$RIG/dump.log"
fi
"$@"
