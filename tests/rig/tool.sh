#!/usr/bin/env bash
# Stands in for the start scripts that Maven artifacts lack, under the name that it is called by.
set -euo pipefail
classes="$HADOOP_HOME/etc:$RIG/classes:$JARS/hadoop/*"
read -ra options <<<"${RIG_JAVA_OPTIONS:-} ${HADOOP_CLIENT_OPTS:-}"
[[ ! -e $RIG/shared.jsa ]] || classes=$RIG_SHARED
for package in java.lang java.lang.reflect java.nio sun.nio.ch jdk.internal.misc; do
  options+=("--add-opens=java.base/$package=ALL-UNNAMED")
done

case "${0##*/} ${1:-}" in
  "hadoop jar") main=org.apache.hadoop.util.RunJar && shift ;;
  "hadoop fs") main=org.apache.hadoop.fs.FsShell && shift ;;
  "hdfs dfsadmin") main=org.apache.hadoop.hdfs.tools.DFSAdmin && shift ;;
  "hdfs oiv") main=org.apache.hadoop.hdfs.tools.offlineImageViewer.OfflineImageViewerPB && shift ;;
  pig*)
    main=org.apache.pig.Main classes+=":$JARS/pig/*"
    options+=("-Dpython.cachedir=$RIG/jython" "-Dpig.logfile=$RIG/pig.log")
    ;;
  oozie*)
    # Hadoop's jsp-api has an older javax.el.
    main=Oozie classes="$(echo "$JARS"/oozie/apache-el-*.jar):$classes:$JARS/oozie/*"
    options+=("-Doozie.home.dir=$RIG/oozie" "-Dderby.system.home=$RIG/oozie")
    ;;
  hbase*) main=$1 classes="$(echo "$JARS"/hbase/protobuf-java-*.jar):$classes:$JARS/hbase/*" && shift ;;
  *) main=$1 && shift ;;
esac
[[ $classes != "${RIG_SHARED:-none}"* ]] || options+=("-XX:SharedArchiveFile=$RIG/shared.jsa")
exec java "${options[@]}" -cp "$classes" "$main" "$@"
