package dev.sortie.server.tasks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.SortieException;
import dev.sortie.model.api.LogMatches;
import java.io.IOException;
import java.util.ArrayList;

/** Finds text in a log of any size, a bounded part of it at a time. It sees the log as users do, with its secrets hidden. */
final class LogSearch {
    private static final int MOST_MATCHES = 200;
    private static final long MOST_BYTES = 128L << 20;
    private static final int LONGEST_TEXT = 1000;
    private static final int CONTEXT = 200;

    private LogSearch() {}

    /** The case of ASCII letters does not matter. A line is named once. */
    static LogMatches of(TaskLogs.Source source, long start, String text) throws IOException {
        String wanted = lowered(text.getBytes(UTF_8));
        if (wanted.isEmpty() || wanted.length() > LONGEST_TEXT) {
            throw SortieException.badInput("search for 1 to " + LONGEST_TEXT + " bytes of text");
        }
        var matches = new ArrayList<LogMatches.Match>();
        long offset = start;
        while (offset - start < MOST_BYTES) {
            long from = Math.max(0, offset - CONTEXT);
            int asked = TaskLogs.MAX_CHUNK + LONGEST_TEXT + 2 * CONTEXT;
            byte[] bytes = source.read(from, asked);
            String part = lowered(bytes);
            // A match that starts in the tail is left for the next part, which has the text after it.
            int limit = bytes.length < asked ? bytes.length : TaskLogs.MAX_CHUNK;
            int next = (int) (offset - from);
            for (int at = part.indexOf(wanted, next); at >= 0 && at < limit; at = part.indexOf(wanted, next)) {
                int first = at;
                while (first > Math.max(0, at - CONTEXT) && bytes[first - 1] != '\n') {
                    first--;
                }
                next = at + wanted.length();
                while (next < Math.min(bytes.length, at + wanted.length() + CONTEXT) && bytes[next] != '\n') {
                    next++;
                }
                matches.add(new LogMatches.Match(from + first, new String(bytes, first, next - first, UTF_8)));
                if (matches.size() == MOST_MATCHES) {
                    return new LogMatches(matches, from + next);
                }
            }
            if (bytes.length < asked) {
                return new LogMatches(matches, null);
            }
            offset = from + Math.max(limit, next);
        }
        return new LogMatches(matches, offset);
    }

    private static String lowered(byte[] bytes) {
        byte[] lower = new byte[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            lower[i] = (byte) (bytes[i] >= 'A' && bytes[i] <= 'Z' ? bytes[i] + 32 : bytes[i]);
        }
        return new String(lower, ISO_8859_1);
    }
}
