package dev.sortie.model;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parts of {@code SCHEME://[USER@]HOST[:PORT]/PATH}. The path is taken as it is typed, with no decoding. */
public record Address(
        String scheme,
        @Nullable String user,
        String host,
        @Nullable Integer port,
        String path) {
    private static final Pattern FORM = Pattern.compile(
            "([a-z][a-z0-9+]*)://(?:([^/]*)@)?(\\[[0-9a-fA-F:]+]|[^/:?#]*)(?::(\\d{1,5}))?(?:/(.*))?", Pattern.DOTALL);

    public static Address parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw SortieException.badInput("an address must have the form SCHEME://HOST/PATH");
        }
        if (parts.group(2) != null && parts.group(2).contains(":")) {
            throw SortieException.badInput(
                    "an address must not hold a password, since it is stored and shown; put it in a storage in the config");
        }
        return new Address(
                parts.group(1),
                parts.group(2),
                parts.group(3),
                parts.group(4) == null ? null : Integer.valueOf(parts.group(4)),
                requireNonNullElse(parts.group(5), ""));
    }

    public static boolean isLoopback(String host) {
        return host.matches("(?i)localhost|127(\\.\\d{1,3}){3}|\\[?::1]?");
    }
}
