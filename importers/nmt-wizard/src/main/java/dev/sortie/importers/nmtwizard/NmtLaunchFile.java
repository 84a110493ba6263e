package dev.sortie.importers.nmtwizard;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.TextFile;
import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A launch's content in a file, prepared as nmt-wizard's client would: the local files that it names go with it. */
final class NmtLaunchFile {
    final List<Walker.Found> attachments = new ArrayList<>();
    private final Path folder;
    private final ObjectNode content;

    NmtLaunchFile(Path file, Yaml.Mapping root) {
        folder = Disk.parent(file);
        content = Json.read(root.asValue().toJson(), ObjectNode.class);
        if (content.at("/docker/command") instanceof ArrayNode command) {
            for (int i = 0; i < command.size(); i++) {
                String word = command.get(i).asText();
                word = word.startsWith("@")
                        ? TextFile.read(folder.resolve(word.substring(1)), word.substring(1))
                        : word;
                command.set(
                        i,
                        word.stripLeading().startsWith("{")
                                ? attached(Json.read(
                                                JsonReader.parse(word, "the JSON in the command")
                                                        .asValue()
                                                        .toJson(),
                                                JsonNode.class))
                                        .toString()
                                : attached(word));
            }
        }
    }

    String content() {
        return content.toString();
    }

    private JsonNode attached(JsonNode value) {
        if (value instanceof ObjectNode object) {
            object.properties().forEach(it -> it.setValue(attached(it.getValue())));
        } else if (value instanceof ArrayNode array) {
            IntStream.range(0, array.size()).forEach(i -> array.set(i, attached(array.get(i))));
        }
        return value.isTextual() ? TextNode.valueOf(attached(value.asText())) : value;
    }

    private String attached(String word) {
        Path file = word.indexOf('\0') < 0 ? folder.resolve(word).normalize() : folder;
        if (!Files.isRegularFile(file)) {
            return word;
        }
        String name = String.valueOf(file.getFileName());
        Optional<Walker.Found> known =
                attachments.stream().filter(it -> it.path().equals(name)).findFirst();
        if (known.isPresent() && !known.get().file().equals(file)) {
            throw SortieException.badInput("two attachments are named " + name + "; rename one");
        }
        try {
            Walker.find(file, name, false).filter(it -> known.isEmpty()).ifPresent(attachments::add);
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, file));
        }
        return "${TMP_DIR}/" + name;
    }
}
