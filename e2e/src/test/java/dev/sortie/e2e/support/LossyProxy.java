package dev.sortie.e2e.support;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sortie.client.Endpoint;
import dev.sortie.client.SortieClient;
import dev.sortie.kit.Harness;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes requests on to a server, and answers every other one with 502 once the server has dealt with it. */
public final class LossyProxy implements AutoCloseable {
    public final AtomicInteger requests = new AtomicInteger();

    private final HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final HttpClient onward =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public LossyProxy(URI server) throws IOException {
        proxy.createContext("/", exchange -> pass(exchange, server));
        proxy.start();
    }

    public SortieClient client(String token) {
        return new SortieClient(() ->
                new Endpoint(URI.create("http://127.0.0.1:" + proxy.getAddress().getPort()), token));
    }

    private void pass(HttpExchange exchange, URI server) throws IOException {
        var request = HttpRequest.newBuilder(server.resolve(exchange.getRequestURI()))
                .method(
                        exchange.getRequestMethod(),
                        HttpRequest.BodyPublishers.ofByteArray(
                                exchange.getRequestBody().readAllBytes()));
        exchange.getRequestHeaders().forEach((name, values) -> {
            if (name.matches("(?i)Authorization|Idempotency-Key")) {
                request.header(name, values.get(0));
            }
        });
        HttpResponse<byte[]> reply =
                Harness.unchecked(() -> onward.send(request.build(), HttpResponse.BodyHandlers.ofByteArray()));
        try (exchange) {
            if (requests.incrementAndGet() % 2 == 1) {
                exchange.sendResponseHeaders(502, -1);
            } else {
                exchange.sendResponseHeaders(reply.statusCode(), reply.body().length);
                exchange.getResponseBody().write(reply.body());
            }
        }
    }

    @Override
    public void close() {
        proxy.stop(0);
    }
}
