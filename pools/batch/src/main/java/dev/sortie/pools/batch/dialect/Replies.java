package dev.sortie.pools.batch.dialect;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.model.Json;
import dev.sortie.runner.shell.Session;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the dialects share. */
public final class Replies {
    public static final String USER = "\"$(id -un)\"";

    /** How the schedulers' commands say that their server is away or busy. */
    private static final String NO_ANSWER =
            "timed? ?out|unable to (contact|send|receive)|cannot connect|connection (refused|reset|failure)"
                    + "|communication (connection )?failure|commlib|not responding|LSF is down|cannot reach|zero bytes were transmitted|try (again|later)"
                    + "|premature end of message|end of file|standby mode|no route to host|failed receiving gdi";

    private Replies() {}

    public static String clock(long seconds) {
        return String.format(Locale.ROOT, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }

    /** The options whose value is not null, from pairs of a start and a value. */
    public static List<String> options(@Nullable Object... pairs) {
        return IntStream.range(0, pairs.length / 2)
                .filter(i -> pairs[2 * i + 1] != null)
                .mapToObj(i -> String.valueOf(pairs[2 * i]) + pairs[2 * i + 1])
                .toList();
    }

    /** The first group of the first match, where {@code ^} and {@code $} go by lines. */
    public static Optional<String> find(String regex, String text) {
        Matcher match = Pattern.compile(regex, Pattern.MULTILINE).matcher(text);
        return match.find() ? Optional.of(match.group(1)) : Optional.empty();
    }

    /** The text of an XML element without children, or nothing. */
    public static String element(String name, String xml) {
        return find("<" + name + ">([^<]*)</", xml)
                .orElse("")
                .replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&amp;", "&")
                .strip();
    }

    /** The JSON object in a reply, whatever warnings stand around it. */
    public static JsonNode json(String reply) throws IOException {
        if (reply.indexOf('{') < 0) {
            throw unexpected(reply);
        }
        try {
            return Json.MAPPER
                    .reader()
                    .with(JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
                    .with(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
                    .readTree(reply.substring(reply.indexOf('{')));
        } catch (JsonProcessingException e) {
            // The reply describes all of the user's jobs, so none of it is quoted.
            throw new IOException("its reply is not valid JSON", e);
        }
    }

    /** Sorts a reply by patterns for a limit on jobs, and for a request that will never be taken. */
    public static Dialect.Refusal refusal(String reply, String limit, String never) {
        Predicate<String> says = words -> find("(?i)(" + words + ")", reply).isPresent();
        if (says.test(limit)) {
            return Dialect.Refusal.LIMIT;
        }
        if (reply.isBlank() || says.test(NO_ANSWER)) {
            return Dialect.Refusal.UNCLEAR;
        }
        return says.test(never) ? Dialect.Refusal.NEVER : Dialect.Refusal.OTHER;
    }

    public static IOException unexpected(String reply) {
        return new IOException("it answered: " + Session.lastOf(reply, "nothing"));
    }
}
