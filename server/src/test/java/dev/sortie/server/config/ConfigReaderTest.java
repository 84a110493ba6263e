package dev.sortie.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.model.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigReaderTest {
    @TempDir
    Path home;

    private Config read(String yaml) throws IOException {
        Files.writeString(home.resolve("config.yaml"), yaml);
        return ConfigReader.read(new Home(home));
    }

    @Test
    void theServersOwnMachineIsAPoolUnlessTheServerHasUsers() throws IOException {
        assertThat(read("").pools()).containsOnlyKeys("local");
        assertThat(read("server: {auth: true}").pools()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
    server: {host: 0.0.0.0}                       | needs 'auth: true'
    server: {host: 0.0.0.0, auth: true}           | add 'tls'
    pools: {p: {type: fake, teams: [nobody]}}     | names the team 'nobody'
    pools: {p: {cpus: 2}}                         | needs a 'type' that Sortie knows
    pools: {9p: {type: fake}}                     | can't name a pool
    storages: {s: {url: 'ftp://a/b'}}             | must start with one of http://, https://, s3://
    storages: {s: {url: 'https://a', region: b}}  | unknown key 'region' in storage 's'
    storages: {s: {url: 's3://a', access_key: b}} | both or neither
    """)
    void aMistakeIsNamedWithItsLine(String yaml, String message) {
        assertThatThrownBy(() -> read(yaml)).hasMessageContainingAll("config.yaml:1", message);
    }
}
