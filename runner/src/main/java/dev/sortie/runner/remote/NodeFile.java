package dev.sortie.runner.remote;

import dev.sortie.runner.shell.ShellScript;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code describe.sh} prints of a path on a node.
 *
 * @param kind the first letter of its mode, as ls shows that
 * @param modified like {@code changed}, in nanoseconds since 1970
 */
record NodeFile(char kind, int mode, long size, long modified, long changed, String name) {
    static final String END = "//\n";

    private static final Pattern FORM =
            Pattern.compile("(\\S)(\\S{9})\\S? (\\d{1,18}) (-?[\\d.]{1,40}) (-?[\\d.]{1,40}) (.+)", Pattern.DOTALL);

    /** Defines {@code describe_paths}, and sets what that needs. */
    static ShellScript functions() {
        return ShellScript.of(NodeFile.class, "describe.sh").call("choose_describe");
    }

    static List<NodeFile> parse(String records) {
        return Arrays.stream(records.split(END))
                .map(FORM::matcher)
                .filter(Matcher::matches)
                .map(it -> new NodeFile(
                        it.group(1).charAt(0),
                        mode(it.group(2)),
                        Long.parseLong(it.group(3)),
                        nanos(it.group(4)),
                        nanos(it.group(5)),
                        it.group(6)))
                .toList();
    }

    boolean isFile() {
        return kind == '-';
    }

    Instant modifiedAt() {
        return Instant.ofEpochSecond(0, modified);
    }

    private static int mode(String letters) {
        return letters.chars().reduce(0, (bits, letter) -> bits * 2 + (Character.isLowerCase(letter) ? 1 : 0));
    }

    private static long nanos(String seconds) {
        return new BigDecimal(seconds).movePointRight(9).longValue();
    }
}
