package dev.sortie.model;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The name of a container image, split by the standard grammar. {@code registry} is null for the default one. */
public record ImageName(@Nullable String registry, String path, String version) {
    private static final String PART = "[a-z0-9]++(?:(?:[._]|__|-++)[a-z0-9]++)*+";
    private static final Pattern REST =
            Pattern.compile("(" + PART + "(?:/" + PART + ")*+)((?::\\w[\\w.-]{0,127})?(?:@[a-z0-9]+:[0-9a-f]{32,})?)");

    /** Whether the text names an Apptainer image by its path on the node. */
    public static boolean isFile(String text) {
        return text.startsWith("/") || text.startsWith("~/");
    }

    public static ImageName parse(String text) {
        String first = text.substring(0, Math.max(0, text.indexOf('/')));
        boolean hosted = first.equals("localhost")
                || (first.matches("[A-Za-z0-9][A-Za-z0-9.-]*(:\\d+)?") && first.matches(".*[.:].*"));
        Matcher rest = REST.matcher(hosted ? text.substring(first.length() + 1) : text);
        if (text.length() > 500 || !rest.matches()) {
            throw SortieException.badInput(
                    "'" + text
                            + "' is not an image's name; write [REGISTRY/]name[:tag] in lower case, or the absolute path of an Apptainer image");
        }
        return new ImageName(hosted ? first : null, rest.group(1), rest.group(2));
    }

    @Override
    public String toString() {
        return (registry == null ? "" : registry + "/") + path + version;
    }
}
