<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.sortie</groupId>
    <artifactId>sortie-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../..</relativePath>
  </parent>

  <artifactId>sortie-importer-nmt-wizard-server</artifactId>
  <description>Serves nmt-wizard's REST API and its service files</description>

  <dependencies>
    <dependency>
      <groupId>dev.sortie</groupId>
      <artifactId>sortie-importer-nmt-wizard</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.sortie</groupId>
      <artifactId>sortie-server</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
