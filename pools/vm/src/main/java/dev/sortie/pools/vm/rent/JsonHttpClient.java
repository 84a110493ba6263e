package dev.sortie.pools.vm.rent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.files.Proxies;
import dev.sortie.model.Json;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ProxySelector;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Requests to a provider that answers in JSON. None is repeated or redirected here. */
public final class JsonHttpClient {
    /** {@code json} is a missing node if the body is none. */
    public record Reply(int status, java.net.http.HttpHeaders headers, JsonNode json) {}

    private final Map<Optional<Proxies.Gate>, HttpClient> clients = new ConcurrentHashMap<>();

    /** A request that never left is a {@link Provisioner.Refusal}. */
    public Reply send(String method, String url, @Nullable String body, Map<String, String> headers)
            throws IOException {
        HttpRequest request;
        Optional<Proxies.Gate> gate;
        try {
            HttpRequest.Builder builder = HttpRequest.newBuilder(URI.create(url))
                    .method(
                            method,
                            body == null
                                    ? HttpRequest.BodyPublishers.noBody()
                                    : HttpRequest.BodyPublishers.ofString(body));
            headers.forEach(builder::header);
            gate = Proxies.OF_THIS_PROCESS.gate(URI.create(url));
            gate.flatMap(Proxies.Gate::authorization).ifPresent(it -> builder.header("Proxy-Authorization", it));
            request = builder.timeout(Duration.ofSeconds(60)).build();
        } catch (IllegalArgumentException e) {
            throw new Provisioner.Refusal("no request can be made to " + url);
        } catch (IOException e) {
            throw new Provisioner.Refusal(String.valueOf(e.getMessage()));
        }
        HttpClient client = clients.computeIfAbsent(gate, JsonHttpClient::client);
        try {
            // The request's own limit ends with the reply's headers.
            HttpResponse<String> reply = Threads.result(client.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                    .orTimeout(70, TimeUnit.SECONDS));
            return new Reply(reply.statusCode(), reply.headers(), parse(reply.body()));
        } catch (ConnectException | HttpConnectTimeoutException e) {
            throw new Provisioner.Refusal("there is no connection to "
                    + request.uri().getAuthority() + Proxies.OF_THIS_PROCESS.hint(request.uri()));
        } catch (IOException e) {
            throw new IOException(
                    "no answer came from " + request.uri().getAuthority() + " (" + e.getMessage() + ")", e);
        }
    }

    private static HttpClient client(Optional<Proxies.Gate> gate) {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .connectTimeout(Duration.ofSeconds(15))
                .proxy(gate.map(it -> ProxySelector.of(it.address())).orElse(HttpClient.Builder.NO_PROXY))
                .build();
    }

    public static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** A proxy that refuses a tunnel leaves no body at all. */
    private static JsonNode parse(@Nullable String body) {
        try {
            return Json.MAPPER.readTree(body == null ? "" : body);
        } catch (IOException e) {
            return Json.MAPPER.missingNode();
        }
    }
}
