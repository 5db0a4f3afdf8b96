<!-- One process, with its files beside the cluster's. -->
<configuration>
  <property><name>hbase.rootdir</name><value>file://${env.RIG}/hbase/root</value></property>
  <property><name>hbase.tmp.dir</name><value>${env.RIG}/hbase/tmp</value></property>
  <property><name>hbase.wal.provider</name><value>filesystem</value></property>
  <property><name>hbase.unsafe.stream.capability.enforce</name><value>false</value></property>
  <property><name>hbase.master.info.port</name><value>-1</value></property>
  <property><name>hbase.regionserver.info.port</name><value>-1</value></property>
</configuration>
