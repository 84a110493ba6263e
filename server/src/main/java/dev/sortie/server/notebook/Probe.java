package dev.sortie.server.notebook;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.backend.shell.Tunnel;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.IOUtils;

/** Asks a service whether it is up, and Jupyter when it was last at work. */
final class Probe {
    private static final int PATIENCE_SECONDS = 15;

    /** Opens a connection to the service's main port. */
    interface Way {
        Tunnel open() throws IOException;
    }

    private record Reply(Head head, String body) {}

    private Probe() {}

    static void answers(Way way) throws IOException {
        get(way, "/", "");
    }

    /** For how long no kernel and no terminal has done anything, by the node's own clock; nothing if there is none. */
    static Optional<Duration> quietFor(Way way, String authorization) throws IOException {
        var quiet = new ArrayList<Duration>();
        for (String kind : List.of("kernels", "terminals")) {
            Reply reply = get(way, "/api/" + kind, "Authorization: " + authorization + "\r\n");
            if (!reply.head().line[1].equals("200")) {
                if (kind.equals("kernels")) {
                    throw new IOException("Jupyter answers with status " + reply.head().line[1]);
                }
                continue;
            }
            try {
                Instant now =
                        DateTimeFormatter.RFC_1123_DATE_TIME.parse(reply.head().get("Date"), Instant::from);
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

    private static Reply get(Way way, String path, String headers) throws IOException {
        try (Tunnel tunnel = way.open()) {
            CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .execute(() -> IOUtils.closeQuietly(tunnel));
            tunnel.out().write(("GET " + path + " HTTP/1.0\r\nHost: localhost\r\n" + headers + "\r\n").getBytes(UTF_8));
            tunnel.out().flush();
            Head head = Head.read(tunnel.in());
            String length = head.get("Content-Length");
            return new Reply(
                    head,
                    new String(
                            tunnel.in().readNBytes(length.matches("\\d{1,6}") ? Integer.parseInt(length) : 0), UTF_8));
        }
    }
}
