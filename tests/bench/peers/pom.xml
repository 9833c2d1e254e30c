<?xml version="1.0" encoding="UTF-8"?>
<!-- The last Hadoop with a JobTracker. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>jobtracker</groupId>
  <artifactId>hadoop1-for-benchmarks</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-core</artifactId>
      <version>1.2.1</version>
      <exclusions>
        <!-- An older copy of Jetty's own. -->
        <exclusion><groupId>tomcat</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>log4j</groupId>
      <artifactId>log4j</artifactId>
      <version>1.2.17</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <outputDirectory>../../../build/hadoop1-jars</outputDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
