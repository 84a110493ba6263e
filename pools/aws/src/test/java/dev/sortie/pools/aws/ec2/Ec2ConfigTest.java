package dev.sortie.pools.aws.ec2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.pool.PoolsReader;
import dev.sortie.pools.vm.VmConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Ec2ConfigTest {
    @TempDir
    Path folder;

    private PoolConfig read(String keys) {
        return PoolsReader.read(
                        YamlReader.parse("pools:\n  burst: {" + keys + "}\n", "config.yaml")
                                .mapping("pools"),
                        YamlReader.parse("", "imported"),
                        new ConfigValues(new Home(folder)))
                .get("burst");
    }

    @Test
    void thePoolsKeysAreDefaultsForItsTemplatesAndItsFixedHosts() throws IOException {
        PoolConfig pool = read(
                "type: ec2, user: ubuntu, gpus: 2, key_file: k, hosts: [{host: old, gpus: [1]}], boot_script: hunter2,"
                        + " templates: [{launch_template: a, max_nodes: 2}, {launch_template: b, max_nodes: 3, gpus: 0, user: admin}]");
        var config = (VmConfig) pool.settings();
        assertThat(config.renting().maxNodes()).isEqualTo(5);
        assertThat(config.renting().templates())
                .extracting(it -> it.name() + it.gpus())
                .containsExactly("a2", "b0");
        assertThat(config.setups().values())
                .extracting(it -> it.host().login().user())
                .containsExactly("ubuntu", "admin");
        assertThat(config.hosts())
                .extracting(it ->
                        it.login().user() + it.gpus() + it.login().keyFile().getFileName())
                .containsExactly("ubuntu[1]k");
        assertThat(read("type: ec2, max_nodes: 1, templates: [{launch_template: a, teams: [vision]}]")
                        .settings()
                        .teams())
                .containsExactly("vision");
        assertThat(pool.toString()).doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            type: ec2, launch_template: a                                  | needs 'max_nodes'
            type: ec2, max_nodes: 1                                        | needs a 'launch_template'
            type: ec2, max_nodes: 1, launch_templat: a                     | did you mean 'launch_template'
            type: ec2, max_nodes: 1, templates: [a, a]                     | a 'name' of its own
            type: ec2, max_nodes: 1, templates: [a], budget: 5             | give 'a' its 'price'
            type: ec2, max_nodes: 1, templates: [a], gpus: [0]             | how many each has
            type: ec2, max_nodes: 1, templates: [a], key_file: k           | is for the pool's fixed 'hosts'
            type: ec2, max_nodes: 1, templates: [a], save_to: /tmp         | must be s3://
            type: ec2, max_nodes: 1, templates: [a], orphan_after: 0s      | or never
            type: ec2, max_nodes: 1, templates: [a], mounts: [{source: a}] | nfs://SERVER/PATH
            """)
    void aMistakeIsNamedWithItsLine(String keys, String message) {
        assertThatThrownBy(() -> read(keys))
                .hasMessageContaining("config.yaml:2: ")
                .hasMessageContaining(message);
    }
}
