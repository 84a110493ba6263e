package dev.sortie.pools.ucloud;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.pool.PoolsReader;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.YamlReader;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UCloudConfigTest {
    @TempDir
    Path home;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            type: ucloud, public_key: a, private_key: b, region: c, params: {ChargeType: Month} | go by the hour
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
