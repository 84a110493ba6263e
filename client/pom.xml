<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.sortie</groupId>
    <artifactId>sortie-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>sortie-client</artifactId>
  <description>The Java client of the REST API</description>

  <dependencies>
    <dependency>
      <groupId>dev.sortie</groupId>
      <artifactId>sortie-spec</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- These add step keys, which a program may set. -->
    <dependency>
      <groupId>dev.sortie</groupId>
      <artifactId>sortie-importer-dockex</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.sortie</groupId>
      <artifactId>sortie-importer-mlsteam</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- So that this jar, among the others in lib, is a whole class path. -->
          <archive>
            <manifest>
              <addClasspath>true</addClasspath>
            </manifest>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
