package dev.sortie.server.notebooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.model.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.client.InputStreamResponseListener;
import org.eclipse.jetty.client.Response;
import org.eclipse.jetty.http.HttpHeader;
import org.jspecify.annotations.Nullable;

/** Asks a service whether it is up, and Jupyter when it was last at work. */
final class NotebookProbe {
    private static final int TIMEOUT_SECONDS = 15;
    private static final int MOST_BYTES = 1 << 20;

    private record Reply(int status, String date, String body) {}

    private NotebookProbe() {}

    static void answers(TunnelHttpClient client) throws IOException {
        get(client, "/", null);
    }

    /** For how long no kernel and no terminal has done anything, by the node's own clock; nothing if there is none. */
    static Optional<Duration> quietFor(TunnelHttpClient client, String authorization) throws IOException {
        var quiet = new ArrayList<Duration>();
        for (String kind : List.of("kernels", "terminals")) {
            Reply reply = get(client, "/api/" + kind, authorization);
            if (reply.status() != 200) {
                if (kind.equals("kernels")) {
                    throw new IOException("Jupyter answers with status " + reply.status());
                }
                continue;
            }
            try {
                Instant now = DateTimeFormatter.RFC_1123_DATE_TIME.parse(reply.date(), Instant::from);
                for (JsonNode it : Json.MAPPER.readTree(reply.body())) {
                    quiet.add(
                            it.path("execution_state").asText().equals("busy")
                                    ? Duration.ZERO
                                    : Duration.between(
                                            Instant.parse(
                                                    it.path("last_activity").asText()),
                                            now));
                }
            } catch (DateTimeParseException e) {
                throw new IOException("what answers is not Jupyter", e);
            }
        }
        return quiet.stream().map(it -> it.isNegative() ? Duration.ZERO : it).min(Comparator.naturalOrder());
    }

    /** The body is read only if it is wanted, since another service than Jupyter may never end it. */
    private static Reply get(TunnelHttpClient client, String path, @Nullable String authorization) throws IOException {
        try (var listener = new InputStreamResponseListener()) {
            client.newRequest(TunnelHttpClient.uri("http", path))
                    .headers(it -> it.put(HttpHeader.AUTHORIZATION, authorization))
                    .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .send(listener);
            Response reply = listener.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
            return new Reply(
                    reply.getStatus(),
                    String.valueOf(reply.getHeaders().get(HttpHeader.DATE)),
                    new String(listener.getInputStream().readNBytes(authorization == null ? 0 : MOST_BYTES), UTF_8));
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException("it does not answer", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the server is stopping", e);
        }
    }
}
