package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TransportTest {
    private final AtomicInteger requests = new AtomicInteger();
    private HttpServer server;

    private SortieClient answeredBy(HttpHandler handler) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.getRequestBody().readAllBytes();
            handler.handle(exchange);
            exchange.close();
        });
        server.setExecutor(Executors.newCachedThreadPool(Threads.named("test-server")));
        server.start();
        return new SortieClient(() -> new Endpoint(
                URI.create("http://127.0.0.1:" + server.getAddress().getPort()), "token"));
    }

    /** Promises "whole", and unless it keeps its word hangs up after a part. */
    private static void send(HttpExchange exchange, boolean all) throws IOException {
        exchange.sendResponseHeaders(200, 5);
        exchange.getResponseBody().write("whole".getBytes(UTF_8), 0, all ? 5 : 3);
        exchange.getResponseBody().flush();
        if (!all) {
            throw new IOException("hanging up");
        }
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aBusyServerIsWaitedForWhileItAnswersForItsStatus() throws IOException {
        var asked = new CompletableFuture<Void>();
        var probes = new AtomicInteger();
        answeredBy(exchange -> {
            if (!exchange.getRequestURI().getPath().endsWith("/server")) {
                asked.join();
            } else if (probes.incrementAndGet() == 2) {
                asked.complete(null);
            }
            send(exchange, true);
        });
        var endpoint = new Endpoint(
                URI.create("http://127.0.0.1:" + server.getAddress().getPort()),
                "token",
                null,
                new ServerProcess(ProcessHandle.current().pid()));
        assertThat(new SortieClient(() -> endpoint)
                        .log(new RunId("a-123456"), new TaskId("a", 1), 0, 0)
                        .bytes())
                .asString(UTF_8)
                .isEqualTo("whole");
    }

    @Test
    void aServerThatFreezesInTheMiddleOfAFileIsGivenUpOn() throws Exception {
        var end = new CompletableFuture<Void>();
        answeredBy(exchange -> {
            if (!exchange.getRequestURI().getPath().endsWith("/server")) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().flush();
            }
            end.join();
        });
        Process frozen = new ProcessBuilder("bash", "-c", "kill -STOP $$").start();
        var process = new ServerProcess(frozen.pid());
        var endpoint = new Endpoint(
                URI.create("http://127.0.0.1:" + server.getAddress().getPort()), "token", null, process);
        try (InputStream in = new SortieClient(() -> endpoint).download(new Hash("0".repeat(64)))) {
            assertThatThrownBy(in::readAllBytes).hasMessageContaining("is frozen");
        } finally {
            frozen.destroyForcibly();
            end.complete(null);
        }
    }

    @Test
    void whatAProxyFindsTooLargeIsNotSentAgain() throws IOException {
        SortieClient client = answeredBy(exchange -> exchange.sendResponseHeaders(413, -1));
        assertThatThrownBy(client::stopServer).hasMessageContainingAll("a proxy", "client_max_body_size");
        assertThat(requests).hasValue(1);
    }

    @Test
    void aReplyThatEndsEarlyIsAskedForAgain() throws IOException {
        SortieClient client = answeredBy(exchange -> send(exchange, requests.get() > 1));
        assertThat(client.log(new RunId("a-123456"), new TaskId("a", 1), 0, 0).bytes())
                .asString(UTF_8)
                .isEqualTo("whole");
    }

    @Test
    void aFileIsNotJoinedToItsOwnStartWhereRangesAreIgnored() throws IOException {
        SortieClient client = answeredBy(exchange -> send(exchange, requests.get() > 1));
        try (InputStream in = client.download(new Hash("0".repeat(64)))) {
            assertThatThrownBy(in::readAllBytes).hasMessageContaining("cut off");
        }
    }
}
