package dev.sortie.pools.aws.ecs;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.pool.PoolsReader;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.YamlReader;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EcsConfigTest {
    @TempDir
    Path home;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            type: ecs                                                       | needs 'files'
            type: ecs, files: /efs                                          | no container would see /efs
            type: ecs, files: 's3://b', files_in_container: /efs            | in a shared folder
            type: ecs, files: 's3://b', launch_type: fargate                | needs the 'subnets'
            type: ecs, files: 's3://b', container: a                        | goes with 'task_definition'
            type: ecs, files: 's3://b', grace: 5m                           | at most 90s
            type: ecs, files: 's3://b', instances: {launch_template: a}     | needs 'max_nodes'
            type: ecs, files: 's3://b', capacity_provider: a, instances: {launch_template: a, max_nodes: 1} | launch type EC2
            """)
    void aMistakeIsNamedWithItsLine(String keys, String message) {
        assertThatThrownBy(() -> PoolsReader.read(
                        YamlReader.parse("pools:\n  p: {" + keys + "}\n", "config.yaml")
                                .mapping("pools"),
                        YamlReader.parse("", "imported"),
                        new ConfigValues(new Home(home))))
                .hasMessageContainingAll("config.yaml:2", message);
    }
}
