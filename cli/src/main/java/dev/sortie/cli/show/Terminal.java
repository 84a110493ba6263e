package dev.sortie.cli.show;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.model.Json;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Results go to standard output; progress and messages to standard error. Users' text is printed without its control
 * characters, except in logs.
 */
public final class Terminal {
    private static final int BROKEN_PIPE = 141;
    private static final Pattern CONTROL = Pattern.compile("\u001b\\[[0-9;?]*[A-Za-z]|[\\p{Cc}&&[^\n\t]]");

    private final OutputStream out;
    private final PrintStream err;
    /** The launcher gives "ROWS COLUMNS" when standard error is a terminal. */
    private final List<Integer> size = Arrays.stream(
                    System.getProperty("sortie.terminal", "").split(" "))
            .filter(it -> it.matches("[1-9]\\d{0,4}"))
            .map(Integer::valueOf)
            .toList();

    private int drawn;

    public Terminal(OutputStream out, OutputStream err) {
        this.out = new BufferedOutputStream(out, 1 << 16);
        this.err = new PrintStream(err, false, UTF_8);
    }

    public static Terminal ofThisProcess() {
        return new Terminal(
                new FileOutputStream(FileDescriptor.out) {
                    @Override
                    public void write(byte[] bytes, int offset, int length) {
                        try {
                            super.write(bytes, offset, length);
                        } catch (IOException e) {
                            // As when piped into head: stop quietly, like any other tool.
                            if (Disk.isFull(e)) {
                                System.err.println("sortie: " + Disk.describe(e, "the standard output"));
                            }
                            Runtime.getRuntime().halt(BROKEN_PIPE);
                        }
                    }
                },
                new FileOutputStream(FileDescriptor.err));
    }

    public boolean canDraw() {
        return size.size() == 2;
    }

    int rows() {
        return size.get(0);
    }

    int columns() {
        return size.get(1);
    }

    public OutputStream out() {
        return out;
    }

    public void print(String text) {
        write((plain(text) + "\n").getBytes(UTF_8));
    }

    public void json(Object value) {
        write((Json.write(value) + "\n").getBytes(UTF_8));
    }

    public synchronized void write(byte[] bytes) {
        try {
            out.write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public synchronized void note(String text) {
        flush();
        err.println(plain(text));
        drawn = 0;
    }

    /** Replaces the lines drawn last, which the terminal is told not to wrap. */
    synchronized void draw(List<String> lines) {
        flush();
        var frame = new StringBuilder(drawn == 0 ? "" : "\u001b[" + drawn + "A").append("\r\u001b[?7l");
        lines.forEach(line -> frame.append(line).append("\u001b[K\n"));
        err.print(frame.append("\u001b[J\u001b[?7h"));
        drawn = lines.size();
    }

    /** Colour 31 is red, 32 green, 33 yellow, 36 cyan, and 2 is faint. */
    static String colour(int code, String text) {
        return text.isEmpty()
                        || !requireNonNullElse(System.getenv("NO_COLOR"), "").isEmpty()
                ? text
                : "\u001b[" + code + "m" + text + "\u001b[0m";
    }

    static String plain(String text) {
        return CONTROL.matcher(text).replaceAll("");
    }

    public synchronized void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
