<!-- Pig with Jython. The jar of 0.18.0 lacks classes that it needs. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>pathroll.rig</groupId><artifactId>pig</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.pig</groupId><artifactId>pig</artifactId><version>0.17.0</version>
      <exclusions>
        <exclusion><groupId>org.mortbay.jetty</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>tomcat</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>javax.servlet</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.slf4j</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.python</groupId><artifactId>jython-standalone</artifactId><version>2.7.4</version>
    </dependency>
    <dependency>
      <groupId>commons-lang</groupId><artifactId>commons-lang</artifactId><version>2.6</version>
    </dependency>
    <dependency>
      <groupId>commons-collections</groupId><artifactId>commons-collections</artifactId><version>3.2.2</version>
    </dependency>
  </dependencies>
</project>
