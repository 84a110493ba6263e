package dev.sortie.server.results;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.api.SmallFiles;
import dev.sortie.model.api.User;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SmallFilesTest {
    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    @Test
    void onlyTheCallersOwnSmallFilesAreGiven() throws IOException {
        List<String> texts = List.of("small", "x".repeat(SmallFiles.MOST_BYTES + 1));
        texts.forEach(it -> server.write("data/" + it.length(), it));
        server.addDataset(server.as("ann", "vision"), "set", "data");
        server.as("bob", "speech");
        String address = "/api/v1/files?hashes="
                + Stream.concat(texts.stream(), Stream.of("absent"))
                        .map(it -> Hash.of(it.getBytes(UTF_8)).hex())
                        .collect(Collectors.joining(","));

        assertThat(texts(address, "ann")).containsExactly("small");
        assertThat(texts(address, "bob")).isEmpty();
        server.as(new User("root", true, Map.of()));
        assertThat(texts(address, "root")).containsExactly("small");
    }

    private static List<String> texts(String address, String user) {
        String token = server.api().admin().createToken(user, "").secret();
        return Json.read(server.get(address, token).body(), SmallFiles.class).files().stream()
                .map(it -> new String(it.bytes(), UTF_8))
                .toList();
    }
}
