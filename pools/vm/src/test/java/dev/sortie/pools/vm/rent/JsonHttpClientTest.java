package dev.sortie.pools.vm.rent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class JsonHttpClientTest {
    private final AtomicInteger requests = new AtomicInteger();
    private final JsonHttpClient client = new JsonHttpClient();
    private HttpServer server;

    private String serve(HttpHandler handler) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.getRequestBody().readAllBytes();
            handler.handle(exchange);
            exchange.close();
        });
        server.start();
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
    }

    private String serve(int status, String body) throws IOException {
        return serve(exchange -> {
            exchange.getResponseHeaders().add("Location", "/elsewhere");
            exchange.sendResponseHeaders(status, body.length());
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        });
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void anOrderWhoseReplyIsLostIsNeitherRepeatedNorTakenForRefused() throws IOException {
        String url = serve(exchange -> {});
        assertThatThrownBy(() -> client.send("POST", url, "{}", Map.of()))
                .isNotInstanceOf(Provisioner.Refusal.class)
                .hasMessageStartingWith("no answer came from");
        assertThat(requests).hasValue(1);
    }

    @Test
    void aRequestThatNeverLeftIsARefusal() throws IOException {
        String url = serve(exchange -> {});
        server.stop(0);
        assertThatThrownBy(() -> client.send("POST", url, "{}", Map.of()))
                .isInstanceOf(Provisioner.Refusal.class)
                .hasMessageStartingWith("there is no connection to");
        assertThatThrownBy(() -> client.send("GET", "file:///nowhere", null, Map.of()))
                .isInstanceOf(Provisioner.Refusal.class);
    }

    @Test
    void aRefusedLoginKeepsItsMessage() throws IOException {
        String url = serve(401, "{\"message\": \"wrong password\"}");
        assertThat(client.send("POST", url, "{}", Map.of()).status()).isEqualTo(401);
        assertThat(client.sendRepeatable("POST", url, "{}", Map.of())
                        .json()
                        .path("message")
                        .asText())
                .isEqualTo("wrong password");
    }

    @Test
    void aRedirectIsNotFollowed() throws IOException {
        JsonHttpClient.Reply reply = client.send("GET", serve(302, "moved"), null, Map.of());
        assertThat(reply.status()).isEqualTo(302);
        assertThat(reply.header("location")).contains("/elsewhere");
        assertThat(requests).hasValue(1);
    }
}
