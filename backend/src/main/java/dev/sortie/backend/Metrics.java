package dev.sortie.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.sortie.model.Value;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a task reports, a line at a time: a JSON object, or MLSteam's time and Python dictionary, in
 * {@code $SORTIE_METRICS}; and lines such as {@code Train step=4 loss=0.3} in a log.
 */
public final class Metrics {
    private static final int MAX_LINE_BYTES = 64 * 1024;
    private static final int MAX_NAMES = 1000;
    /** Python writes NaN and Infinity bare. They are kept as text. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES)
            .build();

    private static final Pattern TIMED = Pattern.compile("\\d[\\d.]*+, *+(\\{.*)", Pattern.DOTALL);
    /** A string, a number inside a call such as np.float32(0.4), or a word. */
    private static final Pattern PYTHON =
            Pattern.compile("'[^']*+'|\"[^\"]*+\"|(?<![\\w.])[A-Za-z][\\w.]*+(?:\\(([-+\\w.]++)[^()]*+\\))?");

    private static final Map<String, String> WORDS =
            Map.of("True", "true", "False", "false", "None", "null", "nan", "NaN", "inf", "Infinity");
    private static final Pattern LOGGED =
            Pattern.compile("(?:^|[\\s:])(Train|Validation|Test) +(step|iter|epoch)=(\\d[\\d.]*+)");
    private static final Pattern PAIR =
            Pattern.compile("(?<![\\w./-])([\\w./-]++)=([-+]?(?:[\\d.]++(?:[eE][-+]?\\d++)?|nan|inf))(?![\\w.])");

    private Metrics() {}

    /** The last value of each name. */
    public static Map<String, Value> last(Path file) throws IOException {
        return last(file, null);
    }

    /** The same with what a log reports, if one is given. */
    public static Map<String, Value> last(Path file, @Nullable Path log) throws IOException {
        var last = new LinkedHashMap<String, Value>();
        forEach(
                file,
                log,
                report -> report.forEach((name, value) -> {
                    if (last.size() < MAX_NAMES || last.containsKey(name)) {
                        last.put(name, value);
                    }
                }));
        return last;
    }

    /** Passes each report on. Lines that are too long, or of no known form, are passed over. */
    public static void forEach(Path file, @Nullable Path log, Consumer<Map<String, Value>> reports) throws IOException {
        if (log != null) {
            lines(log, line -> logged(line, reports));
        }
        lines(file, line -> written(line, reports));
    }

    private static void lines(Path file, Consumer<String> each) throws IOException {
        if (!file.toFile().isFile()) {
            return;
        }
        byte[] line = new byte[MAX_LINE_BYTES];
        byte[] buffer = new byte[16 * 1024];
        int length = 0;
        try (InputStream in = Files.newInputStream(file)) {
            for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                for (int i = 0; i < read; i++) {
                    if (buffer[i] == '\n' || buffer[i] == '\r') {
                        each.accept(new String(line, 0, length % line.length, UTF_8));
                        length = 0;
                    } else if (length < line.length) {
                        line[length++] = buffer[i];
                    }
                }
            }
        }
        each.accept(new String(line, 0, length % line.length, UTF_8));
    }

    private static void written(String line, Consumer<Map<String, Value>> reports) {
        Matcher timed = TIMED.matcher(line);
        String json = !timed.matches()
                ? line
                : PYTHON.matcher(timed.group(1)).replaceAll(it -> {
                    String word = requireNonNullElse(it.group(1), it.group()).replaceFirst("(?<=\\d)\\.$", "");
                    return Matcher.quoteReplacement(WORDS.getOrDefault(word, word));
                });
        try (JsonParser in = JSON.createParser(json)) {
            if (in.nextToken() == JsonToken.START_OBJECT) {
                reports.accept(Value.readMembers(in));
            }
        } catch (IOException ignored) {
            // A line that a kill cut short, or stray text, must not cost the task its other metrics.
        }
    }

    private static void logged(String line, Consumer<Map<String, Value>> reports) {
        Matcher start = LOGGED.matcher(line.contains("=") ? line : "");
        if (start.find()) {
            var report = new LinkedHashMap<String, Value>();
            report.put(start.group(2), Value.unquoted(start.group(3)));
            PAIR.matcher(line.substring(start.end()))
                    .results()
                    .forEach(it -> report.put(start.group(1) + "_" + it.group(1), Value.unquoted(it.group(2))));
            reports.accept(report);
        }
    }
}
