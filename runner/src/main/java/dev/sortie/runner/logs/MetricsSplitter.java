package dev.sortie.runner.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * Cuts a file into its reports, in memory that does not grow with the file. A report ends where its brackets close, so it
 * may span lines, as with {@code indent=2}, or share one, as with {@code json.dump} and no newline.
 */
final class MetricsSplitter {
    static final int MAX_BYTES = 64 * 1024;

    private static final boolean[] DECIDES = new boolean[256];

    static {
        "\n\r\"'\\{}[]()".chars().forEach(it -> DECIDES[it] = true);
    }

    /**
     * A report, or text that stands in the place of one.
     *
     * @param tooLong whether the text is only its start
     * @param cutOff whether the file ends within it
     */
    record Piece(String text, long line, boolean tooLong, boolean cutOff) {}

    private final boolean byBrackets;
    private final Consumer<Piece> each;
    private final byte[] piece = new byte[MAX_BYTES];
    private long length;
    private long line = 1;
    private long firstLine = 1;
    private long depth;
    private byte quote;
    private boolean escaped;
    private byte previous = '\n';

    private MetricsSplitter(boolean byBrackets, Consumer<Piece> each) {
        this.byBrackets = byBrackets;
        this.each = each;
    }

    /** Without {@code byBrackets}, every line is a piece. A missing file has none. */
    static void split(Path file, boolean byBrackets, Consumer<Piece> each) throws IOException {
        if (!file.toFile().isFile()) {
            return;
        }
        var splitter = new MetricsSplitter(byBrackets, each);
        byte[] buffer = new byte[16 * 1024];
        try (InputStream in = Files.newInputStream(file)) {
            for (int read = in.read(buffer); read >= 0; read = in.read(buffer)) {
                splitter.take(buffer, read);
            }
        }
        splitter.end(splitter.previous != '\n');
    }

    private void take(byte[] bytes, int count) {
        for (int at = 0; at < count; ) {
            take(bytes[at]);
            previous = bytes[at++];
            if (length > 0 && !escaped && previous != '\n' && previous != '\r') {
                at = copyPlain(bytes, at, count);
            }
        }
    }

    /** Within a line of a piece most bytes decide nothing, and are copied in runs. Returns where the run ends. */
    private int copyPlain(byte[] bytes, int from, int count) {
        int end = from;
        while (end < count && !DECIDES[bytes[end] & 0xff]) {
            end++;
        }
        if (length < MAX_BYTES) {
            System.arraycopy(bytes, from, piece, (int) length, (int) Math.min(end - from, MAX_BYTES - length));
        }
        length += end - from;
        return end;
    }

    private void take(byte next) {
        if (next == '\n' || next == '\r') {
            line += next == '\n' ? 1 : 0;
            quote = 0;
            if (depth == 0) {
                end(false);
            } else {
                add((byte) '\n');
            }
            return;
        }
        // The inner lines of a report are indented, so one that was never closed ends where the next one starts.
        if ((previous == '\n' || previous == '\r')
                && (next == '{'
                        || (Character.isLetterOrDigit(next) && length > 0 && piece[0] != '{' && piece[0] != '['))) {
            end(false);
        }
        // Zeros are what a power cut or a truncation leaves before the next write.
        if (length > 0 || (next != ' ' && next != '\t' && next != 0)) {
            add(next);
        }
        if (byBrackets) {
            followBrackets(next);
        }
    }

    private void followBrackets(byte next) {
        if (quote != 0) {
            quote = next == quote && !escaped ? 0 : quote;
            escaped = next == '\\' && !escaped;
        } else if (next == '"' || next == '\'') {
            quote = next;
            escaped = false;
        } else if (next == '{' || next == '[' || next == '(') {
            depth++;
        } else if ((next == '}' || next == ']' || next == ')') && depth > 0 && --depth == 0) {
            end(false);
        }
    }

    private void add(byte next) {
        if (length == 0) {
            firstLine = line;
        }
        if (length < MAX_BYTES) {
            piece[(int) length] = next;
        }
        length++;
    }

    private void end(boolean cutOff) {
        if (length > 0) {
            each.accept(new Piece(
                    new String(piece, 0, (int) Math.min(length, MAX_BYTES), UTF_8),
                    firstLine,
                    length > MAX_BYTES,
                    cutOff));
        }
        length = 0;
        depth = 0;
    }
}
