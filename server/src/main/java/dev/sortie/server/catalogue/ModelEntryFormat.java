package dev.sortie.server.catalogue;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import dev.sortie.files.Text;
import dev.sortie.model.Label;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Value;
import dev.sortie.model.api.Model;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Luminoth's entries, in an index and in an archive's {@code metadata.json}. */
final class ModelEntryFormat {
    static final int MAX_BYTES = 16 << 20;
    static final String METADATA = "metadata.json";
    private static final int MAX_ENTRIES = 20_000;
    private static final List<String> SETTABLE =
            List.of("name", "description", "alias", "dataset.name", "dataset.num_classes");
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxNestingDepth(20).build())
            .build();

    private ModelEntryFormat() {}

    /** The entries of an index by id, the first of each. Those that can't be used go to {@code problems}. */
    static Map<String, Map<String, Value>> index(byte[] bytes, String shownAs, Consumer<String> problems) {
        var entries = new LinkedHashMap<String, Map<String, Value>>();
        return parse(bytes, shownAs, in -> {
            boolean listed = false;
            while (in.nextToken() == JsonToken.FIELD_NAME) {
                if (in.nextToken() != JsonToken.START_ARRAY || !in.currentName().equals("checkpoints")) {
                    in.skipChildren();
                    continue;
                }
                listed = true;
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    String where = shownAs + ":" + in.currentTokenLocation().getLineNr();
                    if (in.currentToken() != JsonToken.START_OBJECT || entries.size() == MAX_ENTRIES) {
                        throw SortieException.badInput(
                                where + ": 'checkpoints' must list at most " + MAX_ENTRIES + " objects");
                    }
                    Map<String, Value> entry = entry(in);
                    id(entry)
                            .ifPresentOrElse(
                                    id -> entries.putIfAbsent(id, entry),
                                    () -> problems.accept(where + ": an entry without a usable 'id' was passed over"));
                }
            }
            if (!listed) {
                throw SortieException.badInput(shownAs + ": this is not an index, as it has no list 'checkpoints'");
            }
            return entries;
        });
    }

    static Map<String, Value> metadata(byte[] bytes) {
        return parse(bytes, METADATA, ModelEntryFormat::entry);
    }

    static Optional<String> id(Map<String, Value> entry) {
        return Optional.ofNullable(entry.get("id"))
                .filter(it -> !it.equals(Value.NULL))
                .map(Value::text)
                .filter(Label::is);
    }

    /** A new entry, with every field that Luminoth reads. */
    static Map<String, Value> blank(String id) {
        var entry = new LinkedHashMap<String, Value>();
        entry.put("id", Value.string(id));
        List.of("name", "description", "alias", "model", "luminoth_version")
                .forEach(it -> entry.put(it, Value.string("")));
        entry.put("dataset", new Value("{\"name\":\"\",\"num_classes\":null}", true));
        entry.put(
                "created_at",
                Value.string(DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS")
                        .withZone(ZoneOffset.UTC)
                        .format(Instant.now())));
        entry.put("url", Value.NULL);
        return entry;
    }

    static Map<String, Value> edited(Map<String, Value> before, Map<String, String> fields) {
        var entry = new LinkedHashMap<>(before);
        fields.forEach((name, text) -> {
            if (!SETTABLE.contains(name)) {
                throw SortieException.badInput("a model's '" + name + "' can't be set" + Spelling.hint(name, SETTABLE));
            }
            if (text.length() > 10_000) {
                throw SortieException.badInput("'" + name + "' is over the limit of 10000 characters");
            }
            if (name.startsWith("dataset.")) {
                Value old = entry.getOrDefault("dataset", Value.NULL);
                Map<String, Value> dataset = old.json() && old.text().startsWith("{")
                        ? parse(old.text().getBytes(UTF_8), name, Value::readMembers)
                        : new LinkedHashMap<>();
                dataset.put(
                        name.substring("dataset.".length()),
                        name.equals("dataset.name")
                                ? Value.string(text)
                                : Value.of(Quantities.integer(text, 0, Integer.MAX_VALUE)));
                entry.put("dataset", new Value(Value.toJson(dataset), true));
            } else {
                entry.put(
                        name, Value.string(name.equals("alias") && !text.isEmpty() ? Label.of(text, "a model") : text));
            }
        });
        return entry;
    }

    /** A model's {@code metadata.json}. */
    static byte[] write(Model model) {
        var entry = new LinkedHashMap<>(model.entry());
        entry.put("source", Value.string(model.source()));
        entry.put("status", Value.string(model.status().name()));
        return Value.toJson(entry).getBytes(UTF_8);
    }

    private interface Reader<T> {
        T read(JsonParser in) throws IOException;
    }

    private static Map<String, Value> entry(JsonParser in) throws IOException {
        Map<String, Value> entry = Value.readMembers(in);
        entry.keySet().removeAll(Set.of("source", "status"));
        return entry;
    }

    private static <T> T parse(byte[] bytes, String shownAs, Reader<T> reader) {
        try (JsonParser in = JSON.createParser(Text.strict(ByteBuffer.wrap(bytes)))) {
            if (in.nextToken() != JsonToken.START_OBJECT) {
                throw SortieException.badInput(shownAs + ": this must be a JSON object");
            }
            return reader.read(in);
        } catch (IOException e) {
            String line = e instanceof JsonProcessingException json && json.getLocation() != null
                    ? ":" + json.getLocation().getLineNr() + ":"
                            + json.getLocation().getColumnNr()
                    : "";
            throw SortieException.badInput(shownAs + line + ": this is not valid JSON in UTF-8; it may be cut short");
        }
    }
}
