package dev.sortie.pools.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.pool.PoolsReader;
import dev.sortie.pools.orchestrator.OrchestratorConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KubernetesConfigTest {
    @TempDir
    Path home;

    private PoolSettings read(String keys) {
        return PoolsReader.read(
                        YamlReader.parse("pools:\n  p:\n    {" + keys + "}\n", "config.yaml")
                                .mapping("pools"),
                        YamlReader.parse("", "imported"),
                        new ConfigValues(new Home(home)))
                .get("p")
                .settings();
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
            type: kubernetes, files: {claim: a, path: /b}                   | 'path'
            type: kubernetes, tolerations: {operator: Exists, value: a}     | no 'value'
            """)
    void aMistakeIsNamedWithItsLine(String keys, String message) {
        assertThatThrownBy(() -> read(keys)).hasMessageContainingAll("config.yaml:3", message);
    }
}
