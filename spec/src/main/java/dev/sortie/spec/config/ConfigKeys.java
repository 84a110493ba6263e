package dev.sortie.spec.config;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the kinds of value that many parts of the config have. */
public final class ConfigKeys {
    private ConfigKeys() {}

    public static List<String> with(List<String> keys, String... more) {
        return Stream.concat(Arrays.stream(more), keys.stream()).toList();
    }

    public static Duration duration(Yaml.Mapping mapping, String key, Duration otherwise) {
        return mapping.parse(key, Quantities::seconds).map(Duration::ofSeconds).orElse(otherwise);
    }

    public static List<String> texts(Yaml.Mapping written, String key) {
        return written.list(key).stream().map(it -> it.asText(key)).toList();
    }

    public static String required(Yaml.Mapping written, String key, String meaning) {
        return written.text(key)
                .filter(it -> !it.isBlank())
                .orElseThrow(() -> written.where().error("'" + key + "' is missing here: " + meaning));
    }

    public static Optional<String> url(Yaml.Mapping written, String key) {
        return written.parse(key, text -> {
            if (!text.matches("https?://([A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9a-fA-F:]+])(:\\d{1,5})?(/[\\w./~-]*)?")) {
                throw SortieException.badInput(
                        "'" + key + "' must be an address such as https://api.example.org, without a user or a query");
            }
            return text.replaceAll("/+$", "");
        });
    }

    public static Optional<String> absolute(Yaml.Mapping owner, String key) {
        return matching(owner, key, "/.*", "an absolute path")
                .map(it -> Path.of(it).normalize().toString());
    }

    public static Optional<String> matching(Yaml.Mapping owner, String key, String form, String meaning) {
        return owner.parse(key, text -> {
            if (!text.matches(form)) {
                throw SortieException.badInput("'" + key + "' must be " + meaning + ", not '" + text + "'");
            }
            return text;
        });
    }
    /** One of some words in any letter case, spelt as the service wants it. */
    public static Optional<String> oneOf(Yaml.Mapping owner, String key, String... choices) {
        return owner.parse(
                key,
                text -> Arrays.stream(choices)
                        .filter(text::equalsIgnoreCase)
                        .findFirst()
                        .orElseThrow(() -> SortieException.badInput("'" + key + "' must be one of "
                                + String.join(", ", choices) + ", not '" + text + "'")));
    }

    public static Map<String, String> texts(Yaml.Mapping written) {
        var texts = new LinkedHashMap<String, String>();
        written.entries().forEach((name, value) -> texts.put(name, value.asText(name)));
        return texts;
    }
}
