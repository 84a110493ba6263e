package dev.sortie.pools.host.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.pool.Launch;
import dev.sortie.runner.shell.Session;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One pull, with its progress in bytes, which no runtime prints without a terminal. Docker's engine is asked through its
 * API; for the others the folder that they download into is measured.
 */
public final class ImagePull {

    /** Hears how far it is. The total is 0 while unknown. */
    public interface Progress {
        void at(long bytes, long total);
    }

    private final Images images;
    private final Launch.Image image;
    private final Progress progress;
    /** Done and total bytes, by layer. */
    private final Map<String, List<Long>> layers = new HashMap<>();

    private volatile String said = "";

    ImagePull(Images images, Launch.Image image, Progress progress) {
        this.images = images;
        this.image = image;
        this.progress = progress;
    }

    /** The runtime's own command follows in any case: it has the user's logins, and says best what is wrong. */
    void run() throws IOException {
        ContainerRuntime engine = images.engine();
        var node = new ImageCommands(images, engine, image);
        if (engine.program().equals("docker")) {
            try {
                node.askDocker(
                        "POST /images/create?fromImage=" + URLEncoder.encode(node.tagged(), UTF_8), this::takeEvent);
            } catch (Session.Failed withoutTheApi) {
                layers.clear();
            }
        }
        try {
            node.follow(
                    Images.functions()
                            .call("watch_pull", images.pullCommand(engine, image))
                            .text(),
                    "",
                    this::takeLine);
        } catch (Session.Failed e) {
            throw SortieException.badInput(said.isEmpty() ? String.valueOf(e.getMessage()) : said);
        }
    }

    private void takeEvent(String line) {
        JsonNode event = line.startsWith("{") && line.endsWith("}")
                ? Json.read(line, JsonNode.class)
                : Json.MAPPER.missingNode();
        String layer = event.path("id").asText();
        JsonNode detail = event.path("progressDetail");
        switch (event.path("status").asText()) {
            case "Downloading" ->
                layers.put(
                        layer,
                        List.of(
                                detail.path("current").asLong(),
                                detail.path("total").asLong()));
            case "Download complete" ->
                layers.computeIfPresent(layer, (id, sizes) -> List.of(sizes.get(1), sizes.get(1)));
            default -> {
                return;
            }
        }
        progress.at(
                layers.values().stream().mapToLong(it -> it.get(0)).sum(),
                layers.values().stream().mapToLong(it -> it.get(1)).sum());
    }

    private void takeLine(String line) {
        if (!line.startsWith("@kilobytes")) {
            said = line.isBlank() || line.matches("\\[\\d+].*") ? said : line.strip();
        } else if (layers.isEmpty() && line.matches("@kilobytes \\d{3,15}")) {
            progress.at(Long.parseLong(line.substring("@kilobytes ".length())) * 1024, 0);
        }
    }
}
