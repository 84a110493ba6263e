package dev.sortie.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.SortieClient;
import dev.sortie.model.Hash;
import dev.sortie.model.config.Secret;
import dev.sortie.server.TestServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SessionsTest {

    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    private static SortieClient withSession(String record) throws SQLException {
        String token = Sessions.START + Secret.random().reveal();
        String hash = Hash.of(token.getBytes(UTF_8)).hex();
        try (Connection database = DriverManager.getConnection(
                        "jdbc:sqlite:" + server.home.root().resolve("sortie.db"));
                PreparedStatement insert =
                        database.prepareStatement("INSERT INTO catalogue VALUES ('session', ?, ?)")) {
            insert.setString(1, hash);
            insert.setString(2, "{\"hash\":\"" + hash + "\",\"made_at\":\"" + Instant.now() + "\"" + record + "}");
            insert.execute();
        }
        return server.withToken(token);
    }

    @Test
    void aSessionThatNamesNobodyIsNobodys() throws SQLException {
        assertThat(withSession(",\"owner\":true").me().admin()).isTrue();
        assertThatThrownBy(withSession("")::me).hasMessageContaining("the token is missing, wrong or revoked");
    }
}
