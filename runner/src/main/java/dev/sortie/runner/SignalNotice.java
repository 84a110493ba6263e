package dev.sortie.runner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sortie.runner.logs.Logs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A line by which a batch scheduler says that it has signalled a part of a job. Nothing else shows this when the job goes
 * on and the program handles the signal.
 *
 * @param ownDoing a line that shows that the task asked for the signal itself
 */
public record SignalNotice(Pattern notice, Pattern ownDoing) {
    private static final int CHUNK = 1 << 20;
    private static final int LONGEST_LINE = 1024;

    /** The whole log is searched, since a script may go on for long after the program that was signalled. */
    boolean isIn(Path log) throws IOException {
        boolean found = false;
        for (long offset = 0; offset < log.toFile().length(); offset += CHUNK) {
            var text = new String(Logs.read(log, offset, CHUNK + LONGEST_LINE, List.of(), false), ISO_8859_1);
            if (ownDoing.matcher(text).find()) {
                return false;
            }
            found |= notice.matcher(text).find();
        }
        return found;
    }
}
