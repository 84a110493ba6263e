package dev.sortie.pools.orchestrator;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Glob;
import dev.sortie.model.Shell;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Input;
import dev.sortie.pool.Launch;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the two files of sh text that tell the wrapper what to run and what to send back. */
final class Order {
    private Order() {}

    /** This holds the secrets, so it travels with the files, and the wrapper removes it once it is read. */
    static String run(Launch launch, OrchestratorConfig.Tasks pool) {
        var variables = new LinkedHashMap<String, String>();
        variables.put("HOME", "/tmp");
        variables.put("USER", launch.shellEnvironment().getOrDefault("USER", "sortie"));
        variables.putAll(pool.env());
        variables.putAll(launch.variables());
        if (launch.task().hasDataset()) {
            variables.put("DATASET_DIR", "/workspace/" + Input.DATASET);
        }
        launch.spec()
                .environment()
                .secrets()
                .forEach(name -> variables.put(name, launch.shellEnvironment().getOrDefault(name, "")));
        // The container has only its own GPUs, which it counts from 0.
        variables.put(
                "CUDA_VISIBLE_DEVICES",
                IntStream.range(0, launch.resources().gpuCount())
                        .mapToObj(Integer::toString)
                        .collect(Collectors.joining(",")));
        List<Integer> okExit = launch.spec().command().okExit();
        return "_s_id=" + launch.id()
                + "\n_s_script=" + Shell.quoteLines(launch.script())
                + "\n_s_check=" + Shell.quoteLines(requireNonNullElse(launch.check(), ""))
                + "\n_s_ok="
                + (okExit.isEmpty()
                        ? "any"
                        : okExit.stream().map(String::valueOf).collect(Collectors.joining(",", ",", ",")))
                + "\n_s_limit=" + launch.resources().seconds()
                + "\n_s_grace=" + pool.grace().toSeconds() + "\n"
                + function(
                        "_s_export",
                        variables.entrySet().stream()
                                .filter(it -> Shell.isIdentifier(it.getKey()) && !Shell.isReserved(it.getKey()))
                                .map(it -> "export " + it.getKey() + "=" + Shell.quoteLines(it.getValue())))
                + function(
                        "_s_mounts",
                        launch.mounts().values().stream()
                                .map(it -> "_s_mounted " + Shell.quoteLines(it) + " || return"));
    }

    static String outputs(Launch launch) {
        List<Glob> globs = launch.task().outputGlobs();
        List<String> starts = globs.stream()
                .map(it -> inWorkspace(it.fixedStart()))
                .distinct()
                .toList();
        return "_s_keep_links=" + (launch.spec().data().keepLinks() ? "1" : "") + "\n"
                + test(
                        "_s_wanted",
                        globs.stream()
                                .flatMap(it -> Stream.of(pattern(it), Shell.quoteLines(inWorkspace(it.toString()))))
                                .flatMap(it -> Stream.of(it, it + "/*")))
                + test("_s_is_mount", launch.mounts().keySet().stream().map(it -> Shell.quoteLines(inWorkspace(it))))
                + function(
                        "_s_starts",
                        starts.stream()
                                .filter(start -> starts.stream().noneMatch(it -> start.startsWith(it + "/")))
                                .map(it -> "_s_walk " + Shell.quoteLines(it)));
    }

    /** A pattern for {@code case} that matches all that the glob does. The server drops what else it matches. */
    private static String pattern(Glob glob) {
        var pattern = new StringBuilder(Bundle.WORKSPACE);
        String slash = "/";
        for (String part : glob.parts()) {
            if (part.equals("**")) {
                pattern.append('*');
                slash = "";
                continue;
            }
            pattern.append(slash)
                    .append(
                            part.contains("[") || part.contains("\\")
                                    ? new Glob(part)
                                            .literal()
                                            .map(Shell::quoteLines)
                                            .orElse("*")
                                    : Arrays.stream(part.split("[*?]", -1))
                                            .map(Shell::quoteLines)
                                            .collect(Collectors.joining("*")));
            slash = "/";
        }
        return pattern.toString();
    }

    private static String inWorkspace(String path) {
        return Tree.join(Bundle.WORKSPACE, path);
    }

    private static String test(String name, Stream<String> patterns) {
        return function(
                name,
                Stream.concat(patterns.map(it -> "case $1 in " + it + ") return 0 ;; esac"), Stream.of("return 1")));
    }

    private static String function(String name, Stream<String> lines) {
        return name + "() {\n:\n" + lines.map(it -> it + "\n").collect(Collectors.joining()) + "}\n";
    }
}
