<!-- HDFS, YARN and Streaming. The mini cluster needs the three test libraries at run time, and the
     codec for LZ4 needs the last. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>pathroll.rig</groupId><artifactId>hadoop</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId><artifactId>hadoop-streaming</artifactId><version>3.4.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId><artifactId>hadoop-minicluster</artifactId><version>3.4.2</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId><artifactId>hadoop-client</artifactId><version>3.4.2</version>
    </dependency>
    <dependency>
      <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>
    </dependency>
    <dependency>
      <groupId>org.mockito</groupId><artifactId>mockito-core</artifactId><version>5.25.0</version>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId><artifactId>assertj-core</artifactId><version>3.27.7</version>
    </dependency>
    <dependency>
      <groupId>org.lz4</groupId><artifactId>lz4-java</artifactId><version>1.8.0</version>
    </dependency>
  </dependencies>
</project>
