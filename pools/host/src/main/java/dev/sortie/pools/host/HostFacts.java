package dev.sortie.pools.host;

import dev.sortie.model.Shell;
import dev.sortie.model.state.Gpu;
import dev.sortie.runner.shell.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a look at a machine found.
 *
 * @param cores the CPUs that its user may run on
 * @param gpuProblem what {@code nvidia-smi} said if it failed
 * @param missing the tools that the runner needs and the machine lacks
 * @param seesHome whether it can write to the server's home
 */
record HostFacts(
        List<Integer> cores,
        long memory,
        long freeDisk,
        List<Gpu> gpus,
        @Nullable String gpuProblem,
        List<String> missing,
        boolean seesHome) {

    /**
     * Run in the work folder. Each line of the reply starts with what it is about. A submission waits for it, so it starts
     * few programs.
     */
    static String script(Path homeId, boolean pinning) {
        return "[[ -w " + Shell.quote(homeId.toString()) + " ]] && echo home\n"
                + "for tool in tar find mkfifo xargs " + (pinning ? "taskset" : "")
                + "; do command -v $tool >/dev/null || echo \"missing $tool\"; done\n"
                + """
                [[ -w . ]] || { echo "$PWD: Permission denied"; exit 1; }
                said=$(sed -n 's/^Cpus_allowed_list:./cores /p; s/^MemTotal: *\\([0-9]*\\).*/memory \\1/p' /proc/self/status /proc/meminfo 2>/dev/null)
                echo "$said"
                [[ $said == *cores* ]] || echo "cores 0-$(($(getconf _NPROCESSORS_ONLN) - 1))"
                [[ $said == *memory* ]] || echo "memory $(($(sysctl -n hw.memsize) / 1024))"
                said=$(df -Pk .)
                echo "disk ${said##*$'\\n'}"
                command -v nvidia-smi >/dev/null || exit 0
                said=$(nvidia-smi -L 2>&1) || { echo "broken ${said%%$'\\n'*}"; exit 0; }
                echo "$said"
                nvidia-smi --query-gpu=uuid,memory.total,memory.free --format=csv,noheader,nounits 2>/dev/null
                exit 0
                """;
    }

    static HostFacts parse(String reply) throws IOException {
        Function<String, List<String>> about = key -> reply.lines()
                .filter(it -> it.equals(key) || it.startsWith(key + " "))
                .map(it -> it.substring(key.length()).strip())
                .toList();
        Matcher disk = Pattern.compile("(\\d+) +\\d+% ").matcher(String.join("", about.apply("disk")));
        String memory = String.join("", about.apply("memory"));
        String cores = String.join("", about.apply("cores"));
        if (!disk.find() || !memory.matches("\\d{1,15}") || !cores.matches("[\\d,-]+")) {
            throw new IOException(
                    "its CPUs, memory or disk can't be told from: " + Session.lastOf(reply, "an empty reply"));
        }
        return new HostFacts(
                numbers(cores),
                Long.parseLong(memory) * 1024,
                Long.parseLong(disk.group(1)) * 1024,
                GpuList.parse(reply),
                about.apply("broken").stream().findFirst().orElse(null),
                about.apply("missing"),
                !about.apply("home").isEmpty());
    }

    private static List<Integer> numbers(String ranges) {
        return Arrays.stream(ranges.split(","))
                .map(it -> it.split("-"))
                .flatMap(it -> IntStream.rangeClosed(Integer.parseInt(it[0]), Integer.parseInt(it[it.length - 1]))
                        .boxed())
                .toList();
    }
}
