package dev.sortie.spec.config;

import java.util.Arrays;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the time limit in a directive that a user typed, since a job has to know when its end is near. */
final class TimeDirectives {
    private static final String CLOCK = "[\"']?(?:(\\d{1,4})-)?(\\d{1,7}(?::\\d{1,7}){0,3})\\b";

    private TimeDirectives() {}

    static OptionalLong seconds(String type, String line) {
        String option = switch (type) {
            case "slurm" -> "\\s(?:-t\\s*|--time[=\\s]\\s*)";
            case "lsf" -> "\\s-W\\s+";
            case "sge" -> "\\bh_rt=";
            default -> "\\bwalltime=";
        };
        Matcher match = Pattern.compile(option + CLOCK).matcher(line);
        if (!match.find()) {
            return OptionalLong.empty();
        }
        long[] parts = Arrays.stream(match.group(2).split(":"))
                .limit(type.equals("lsf") ? 2 : 4)
                .mapToLong(Long::parseLong)
                .toArray();
        boolean days = match.group(1) != null;
        // The unit of the last number: Slurm counts "D-H[:M[:S]]" from the hours, and it and LSF take one number as
        // minutes.
        long unit = days
                ? (parts.length == 1 ? 3600 : parts.length == 2 ? 60 : 1)
                : type.equals("lsf") || (type.equals("slurm") && parts.length == 1) ? 60 : 1;
        long seconds = days ? Long.parseLong(match.group(1)) * 86_400 : 0;
        for (int i = parts.length - 1; i >= 0; i--) {
            seconds += parts[i] * unit;
            unit *= unit == 3600 ? 24 : 60;
        }
        return OptionalLong.of(seconds);
    }
}
