package dev.sortie.model.api;

import dev.sortie.model.SortieException;
import java.util.Map;

/**
 * A file that a delivery has put into a user's folder.
 *
 * @param path absolute, on the user's machine
 * @param stamp text that changes whenever the file does
 * @param beside whether it lies beside a file that could not be replaced
 */
public record DeliveredFile(String path, String stamp, boolean beside) {
    public DeliveredFile {
        if (path == null || stamp == null || (path + stamp).indexOf('\0') >= 0) {
            throw SortieException.badInput("a delivered file has a path and a stamp");
        }
    }

    /** Which run delivered a file, as seen from the run that asks. */
    public enum Author {
        THIS_RUN,
        EARLIER_RUN,
        LATER_RUN
    }

    /** The authors of those files, by path, that are still as a delivery left them. */
    public record Authors(Map<String, Author> byPath) {}
}
