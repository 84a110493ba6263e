package dev.sortie.runner;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One record of the runner's journal; {@code attempt.sh} describes them.
 *
 * @param millis when it happened, on the node's clock
 * @param number the process group of a start, or the exit code of an end
 */
public record JournalRecord(Kind kind, String attempt, long millis, String how, int number) {
    private static final Pattern FORM =
            Pattern.compile("@([SEWLPR]) (\\S+)(?: (\\d{1,12})(?:[.,](\\d{3})\\d*)?(?: ([a-z]+))? (\\d{1,9}))? ;");

    /** What happened. */
    public enum Kind {
        STARTED,
        ENDED,
        WITHDRAWN,
        LOST,
        PASSED,
        /** Its workspace is complete, and its command has started. */
        RUNNING
    }

    /** Whether the attempt never ran, because its slot could not complete its workspace. */
    public boolean unfilled() {
        return how.equals("unfilled");
    }

    /** The same, because files that had been staged for it were gone or had been changed. */
    public boolean purged() {
        return unfilled() && number == 1;
    }

    /** The record on a line. What a full disk left of an earlier record, before it on the line, is passed over. */
    public static Optional<JournalRecord> parse(String line) {
        Matcher match = FORM.matcher(line).region(Math.max(0, line.lastIndexOf('@')), line.length());
        if (!match.matches()) {
            return Optional.empty();
        }
        Function<Integer, Long> number = group -> match.group(group) == null ? 0 : Long.parseLong(match.group(group));
        Kind kind = Kind.values()["SEWLPR".indexOf(match.group(1))];
        if (kind == Kind.ENDED && match.group(5) == null) {
            return Optional.empty();
        }
        return Optional.of(new JournalRecord(
                kind,
                match.group(2),
                number.apply(3) * 1000 + number.apply(4),
                requireNonNullElse(match.group(5), ""),
                number.apply(6).intValue()));
    }
}
