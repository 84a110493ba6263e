package dev.sortie.server.access;

import static dev.sortie.server.TestServer.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.api.Token;
import dev.sortie.model.state.RunState;
import dev.sortie.server.TestServer;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a team server holds its users to. */
class LimitsTest {
    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    private static void configure(String keys) {
        server.configure(TestServer.TEAMS.replace("auth: true", "auth: true, " + keys));
    }

    @Test
    void aUserMaySendNoMoreThanTheLimitButTheOwnerMay() {
        configure("max_upload: 1KB");
        server.write("big", "x".repeat(3_000_000));
        TestServer.Draft big = server.experiment("steps: {s: {run: ok}}").forTeam("vision");
        assertThatThrownBy(big.by(server.as("ann", "vision"))::submit).hasMessageContaining("limit of 1 KB");
        assertThat(big.by(server.api()).run().state()).isEqualTo(RunState.SUCCEEDED);
    }

    @Test
    void aRevokedTokenIsRefusedAndCounted() throws IOException {
        server.as("bob", "speech");
        Token token = server.api().admin().createToken("bob", "laptop");
        assertThat(server.withToken(token.secret()).me().name()).isEqualTo("bob");

        server.api().admin().revokeToken(token.id());

        assertThatThrownBy(server.withToken(token.secret())::me).hasMessageContaining("revoked");
        assertThat(server.get("/metrics", server.home.address().orElseThrow().token())
                        .body())
                .contains("sortie_pool_cpus{pool=\"local\"} 4.0", "sortie_http_replies_total{status=\"401\"}");
    }

    @Test
    void theClientWaitsOutTheLimitOnTheRate() {
        server.as("vic", "vision");
        String token = server.api().admin().createToken("vic", "").secret();
        configure("requests_per_second: 1");
        server.api().pools();
        until(() -> server.get("/api/v1/me", token).statusCode() == 429);
        assertThat(server.withToken(token).me().name()).isEqualTo("vic");
    }
}
