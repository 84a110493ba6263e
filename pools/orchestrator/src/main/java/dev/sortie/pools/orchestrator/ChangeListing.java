package dev.sortie.pools.orchestrator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.runner.ChangeSelector;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The wrapper's list of the files that a task may have written. It holds the time of the start, and then "SIZE MODIFIED CHANGED
 * PATH" for each file, with a zero byte after each.
 */
record ChangeListing(long startedAt, List<ChangeSelector.Listed> files) {
    /** The task can write to the list, so it must not be able to fill the server's memory. */
    private static final int MOST_BYTES = 64 << 20;

    private static final Pattern FILE = Pattern.compile("(\\d{1,18}) (-?\\d{1,30}) (\\d{1,30}) (.+)", Pattern.DOTALL);

    /** Passes over what is malformed or cut short. */
    static ChangeListing read(InputStream listing) throws IOException {
        String[] records = new String(listing.readNBytes(MOST_BYTES), UTF_8).split("\0", -1);
        var files = new ArrayList<ChangeSelector.Listed>();
        for (int i = 1; i < records.length - 1; i++) {
            Matcher file = FILE.matcher(records[i]);
            if (file.matches()) {
                files.add(new ChangeSelector.Listed(
                        file.group(4), Long.parseLong(file.group(1)), time(file.group(2)), time(file.group(3))));
            }
        }
        return new ChangeListing(records[0].matches("\\d{1,30}") ? time(records[0]) : 0, files);
    }

    private static long time(String nanoseconds) {
        return new BigInteger(nanoseconds)
                .max(BigInteger.ZERO)
                .min(BigInteger.valueOf(Long.MAX_VALUE))
                .longValue();
    }
}
