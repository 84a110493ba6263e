package dev.sortie.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TransportTest {
    @Test
    void whatAProxyFindsTooLargeIsNotSentAgain() throws IOException {
        var requests = new AtomicInteger();
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        proxy.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(413, -1);
            exchange.close();
        });
        proxy.start();
        try {
            var client = new SortieClient(() -> new Endpoint(
                    URI.create("http://127.0.0.1:" + proxy.getAddress().getPort()), "token"));
            assertThatThrownBy(client::stopServer).hasMessageContainingAll("a proxy", "client_max_body_size");
            assertThat(requests).hasValue(1);
        } finally {
            proxy.stop(0);
        }
    }
}
