package dev.sortie.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoreConfigTest {
    @TempDir
    Path home;

    private StoreConfig read(String store) throws IOException {
        Files.writeString(home.resolve("config.yaml"), "# The lab's server\nstore: {" + store + "}\n");
        return StoreReader.read(
                YamlReader.read(home.resolve("config.yaml"), "config.yaml").mapping("store"),
                new ConfigValues(new Home(home)));
    }

    @Test
    void aUrlIsTakenApartAndPrintedWithoutItsPassword() throws IOException {
        StoreConfig config =
                read("database: 'postgres://a%40b:p@s+s%2F@[::1]:6/lab?sslmode=require', takeover_after: 1m");
        assertThat(config.database())
                .isEqualTo(new StoreConfig.Postgres(
                        "[::1]",
                        6,
                        "lab",
                        "a@b",
                        new Secret("p@s+s/"),
                        Map.of("sslmode", "require"),
                        Duration.ofMinutes(1)));
        assertThat(config.toString()).doesNotContain("p@s");
    }

    @Test
    void thePasswordOrTheWholeUrlMayComeFromAFile() throws IOException {
        Files.writeString(home.resolve("password"), "a/b%\n");
        Files.writeString(home.resolve("url"), "postgresql://me:a%2Fb%25@db:5432/lab\n");
        assertThat(read("database: 'postgresql://me@db/lab', password: {file: password}"))
                .isEqualTo(read("database: {file: url}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            database: 'mysql://me:hunter2@db/lab'                         | must have the form postgresql://
            database: 'postgresql://me:hunter2/x@db/lab'                  | write / as %2F
            database: 'postgresql://me:hunter2%@db/lab'                   | % as %25
            database: 'postgresql://me:hunter2@db:99999/lab'              | must have the form
            database: 'postgresql://me:hunter2@db/lab?sslmod=require'     | did you mean 'sslmode'?
            database: 'postgresql://me:hunter2@db/lab?sslmode=required'   | did you mean 'require'?
            database: 'postgresql://me:hunter2@db/lab', password: hunter2 | remove one
            database: 'postgresql://me@db/lab', takeover_after: 1s        | from 2s to 1m
            password: hunter2                                             | no effect without 'database'
            secret_key: hunter2                                           | no effect without 'url'
            url: 'postgresql://me:hunter2@db/lab'                         | PostgreSQL in 'database'
            """)
    void aMistakeIsNamedWithItsLineAndWithoutThePassword(String store, String message) {
        assertThatThrownBy(() -> read(store))
                .hasMessageContainingAll("config.yaml:2", message)
                .hasMessageNotContaining("hunter2");
    }
}
