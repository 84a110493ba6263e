package dev.sortie.model;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes durations and sizes. A bare number is refused, because tools disagree about its unit. */
public final class Quantities {
    private static final Pattern CLOCK = Pattern.compile("(?:(\\d{1,4})-)?(\\d{1,5}):([0-5]\\d):([0-5]\\d)");
    private static final Pattern TIME_PART = Pattern.compile(
            "\\G\\s*(\\d{1,9}(?:\\.\\d{1,9})?)\\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)");
    private static final Pattern SIZE = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,9})?)\\s*(?:b|([kmgtp])(?:i?b|i)?)");
    private static final long MAX_SECONDS = Duration.ofDays(3650).toSeconds();

    private Quantities() {}

    /** Whole seconds, rounded up, from text such as {@code 90m}, {@code 1h30m}, {@code 1:30:00} or {@code 2-00:00:00}. */
    public static long seconds(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        Matcher clock = CLOCK.matcher(plain);
        double seconds = 0;
        if (clock.matches()) {
            seconds = Long.parseLong(requireNonNullElse(clock.group(1), "0")) * 86_400
                    + Long.parseLong(clock.group(2)) * 3600
                    + Long.parseLong(clock.group(3)) * 60
                    + Long.parseLong(clock.group(4));
        } else {
            int end = 0;
            for (Matcher part = TIME_PART.matcher(plain); part.find(); end = part.end()) {
                int unit = switch (part.group(2).charAt(0)) {
                    case 'd' -> 86_400;
                    case 'h' -> 3600;
                    case 'm' -> 60;
                    default -> 1;
                };
                seconds += new BigDecimal(part.group(1))
                        .multiply(BigDecimal.valueOf(unit))
                        .doubleValue();
            }
            if (end == 0 || end < plain.length()) {
                throw SortieException.badInput(
                        "'" + text
                                + "' is not a duration with a clear unit; write it like 45s, 90m, 1h30m, 1:30:00 or 2-00:00:00");
            }
        }
        if (seconds > MAX_SECONDS) {
            throw SortieException.badInput("'" + text + "' is over the limit of ten years");
        }
        return (long) Math.ceil(seconds);
    }

    /** Bytes from text such as {@code 4G}, {@code 4GB} or {@code 4 GiB}. All units are powers of 1024, as batch schedulers have them. */
    public static long bytes(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw SortieException.badInput(
                    "'" + text + "' is not a size with a clear unit; write it like 512MB, 4G, 4GB or 4 GiB");
        }
        int power = size.group(2) == null ? 0 : "kmgtp".indexOf(size.group(2)) + 1;
        double bytes = Double.parseDouble(size.group(1)) * Math.pow(1024, power);
        if (bytes > 0x1p60) {
            throw SortieException.badInput("'" + text + "' is over the limit of 1024 PB");
        }
        return (long) Math.ceil(bytes);
    }

    public static int integer(String text, int least, int most) {
        String plain = text.strip();
        if (plain.matches("[-+]?\\d{1,10}") && Long.parseLong(plain) >= least && Long.parseLong(plain) <= most) {
            return Integer.parseInt(plain);
        }
        throw SortieException.badInput("'" + text + "' is not a whole number from " + least + " to " + most);
    }

    /** A price or a budget. Sortie knows no currencies: all amounts are taken to be in the same one. */
    public static double money(String text) {
        if (!text.strip().matches("\\d{1,12}(\\.\\d{1,9})?")) {
            throw SortieException.badInput(
                    "'" + text + "' is not an amount; write it like 50 or 0.526, without a currency");
        }
        return Double.parseDouble(text.strip());
    }

    /** How far a transfer has got, and its rate. The total is 0 if unknown, and {@code moved} leaves out what an earlier try did. */
    public static String formatTransfer(long done, long total, long moved, long nanos) {
        return formatBytes(done) + (total == 0 ? "" : " of " + formatBytes(Math.max(done, total))) + ", "
                + formatBytes((long) (moved * 1e9 / Math.max(1, nanos))) + "/s";
    }

    public static String formatMoney(double amount) {
        return String.format(Locale.ROOT, amount > 0 && amount < 0.01 ? "%.4f" : "%.2f", amount);
    }

    public static String formatBytes(long bytes) {
        int power = bytes < 1024 ? 0 : Math.min(5, (63 - Long.numberOfLeadingZeros(bytes)) / 10);
        String number = String.format(Locale.ROOT, "%.1f", bytes / Math.pow(1024, power));
        return number.replace(".0", "") + " "
                + List.of("B", "KB", "MB", "GB", "TB", "PB").get(power);
    }

    public static String formatSeconds(double seconds) {
        long whole = Math.round(seconds);
        if (seconds < 9.95) {
            return (Math.round(seconds * 10) / 10.0 + "s").replace(".0s", "s");
        }
        if (whole < 60) {
            return whole + "s";
        }
        if (whole < 3600) {
            return pair(whole / 60, "m", whole % 60, "s");
        }
        return whole < 86_400
                ? pair(whole / 3600, "h", whole / 60 % 60, "m")
                : pair(whole / 86_400, "d", whole / 3600 % 24, "h");
    }

    private static String pair(long large, String largeUnit, long small, String smallUnit) {
        return large + largeUnit + (small == 0 ? "" : small + smallUnit);
    }

    /** A count with its noun, such as "1 task" or "3 tasks". */
    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }
}
