package dev.sortie.e2e.orchestrators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.pools.kubernetes.KubernetesConfig;
import dev.sortie.pools.orchestrator.OrchestratorConfig;
import dev.sortie.server.config.ConfigReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrchestratorConfigTest {
    @TempDir
    Path home;

    private PoolSettings read(String keys) throws IOException {
        Files.writeString(home.resolve("config.yaml"), "pools:\n  p:\n    {" + keys + "}\n");
        return ConfigReader.read(new Home(home)).pools().get("p").settings();
    }

    @Test
    void wordsAreSpeltAsTheServiceWantsThem() throws IOException {
        var config = (KubernetesConfig)
                read(
                        "type: kubernetes, pull_policy: always, tolerations: {key: gpu, value: a, effect: noschedule}, volumes: {host_path: /data/}");
        assertThat(config.pullPolicy()).isEqualTo("Always");
        assertThat(config.tolerations())
                .containsExactly(new KubernetesConfig.Toleration("gpu", "Equal", "a", "NoSchedule"));
        assertThat(config.tasks().volumes())
                .containsExactly(new OrchestratorConfig.Volume("host_path", "/data", "/data", false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            type: kubernetes, namspace: a                                   | 'namespace'
            type: kubernetes, namespace: My_Lab                             | lower-case letters
            type: kubernetes, volumes: {claim: a}                           | needs a 'path'
            type: kubernetes, volumes: {claim: a, nfs: 'b:/c', path: /d}    | exactly one of claim, nfs, host_path
            type: kubernetes, volumes: {claim: a, path: /workspace}         | which Sortie uses
            type: kubernetes, tolerations: {operator: Exists, value: a}     | no 'value'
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
        assertThatThrownBy(() -> read(keys)).hasMessageContainingAll("config.yaml:3", message);
    }
}
