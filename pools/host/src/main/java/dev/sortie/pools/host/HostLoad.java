package dev.sortie.pools.host;

import dev.sortie.runner.shell.ShellScript;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How busy a machine is. Without {@code /proc}, only its GPUs are known.
 *
 * @param ticks the time that all CPUs have spent since it started, and {@code idleTicks} how much of that was idle
 * @param cpus the busy ones since the look before
 * @param gpus from 0 to 1, by UUID
 */
public record HostLoad(
        long ticks,
        long idleTicks,
        @Nullable Double cpus,
        @Nullable Long memory,
        Map<String, Double> gpus) {
    static final HostLoad UNKNOWN = new HostLoad(0, 0, null, null, Map.of());
    static final String SCRIPT = ShellScript.compact(HostLoad.class, "load.sh");

    /** This brought up to date by what the script printed. */
    HostLoad next(String reply) {
        List<Long> times = find("load-cpu +((?:\\d{1,18} ){8})", reply)
                .flatMap(it -> Arrays.stream(it.group(1).split(" ")))
                .map(Long::valueOf)
                .toList();
        long all = times.stream().mapToLong(it -> it).sum();
        long idle = times.size() == 8 ? times.get(3) + times.get(4) : 0;
        List<Long> sizes = find("load-Mem\\w+: +(\\d{1,15})", reply)
                .map(it -> Long.parseLong(it.group(1)) * 1024)
                .toList();
        return new HostLoad(
                all,
                idle,
                ticks == 0 || all <= ticks
                        ? cpus
                        : Double.valueOf(find("load-cpu\\d", reply).count()
                                * Math.max(0, 1 - (idle - idleTicks) / (double) (all - ticks))),
                sizes.size() == 2 ? sizes.get(0) - sizes.get(1) : null,
                find("load-gpu (\\S+) (\\d{1,3})", reply)
                        .collect(Collectors.toMap(
                                it -> it.group(1), it -> Integer.parseInt(it.group(2)) / 100.0, (a, b) -> a)));
    }

    private static Stream<MatchResult> find(String start, String reply) {
        return Pattern.compile("^" + start, Pattern.MULTILINE).matcher(reply).results();
    }
}
