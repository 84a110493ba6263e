package dev.sortie.server.tasks;

import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Guesses from a log which paths its task could not find. Most guesses are not paths at all, so each has to be checked. */
final class PathsInErrors {
    private static final int MOST = 40;
    private static final int LONGEST_LINE = 2000;

    private static final Pattern COMPLAINT = Pattern.compile(
            "(?i)no such file|(?<!command )not found|(?:does not|doesn't) exist|nonexistent|FileNotFound|NoSuchFile|ENOENT"
                    + "|(?:cannot|can't|could not|couldn't|unable to|failed to) (?:open|find|access|stat|load|read|cd)");
    private static final Pattern MODULE = Pattern.compile("No module named '?([\\w.]+)");
    private static final Pattern QUOTED = Pattern.compile("(?<!\\w)['\"`‘]([^'\"`’]+)['\"`’]");

    private PathsInErrors() {}

    /** Paths within the workspace, those of the last line first. */
    static List<String> of(String log, RunId run) {
        var lines = new ArrayList<>(
                log.lines().filter(it -> it.length() <= LONGEST_LINE).toList());
        Collections.reverse(lines);
        return lines.stream()
                .flatMap(PathsInErrors::named)
                .flatMap(it -> relative(it, run))
                .filter(Tree::isInside)
                .distinct()
                .limit(MOST)
                .toList();
    }

    private static Stream<String> named(String line) {
        Matcher module = MODULE.matcher(line);
        if (module.find()) {
            String path = module.group(1).replace('.', '/');
            return Stream.of(path + ".py", path);
        }
        if (!COMPLAINT.matcher(line).find()) {
            return Stream.empty();
        }
        List<String> quoted =
                QUOTED.matcher(line).results().map(it -> it.group(1)).toList();
        if (!quoted.isEmpty()) {
            return quoted.stream();
        }
        // In "cat: data: No such file", the program's name comes first, and may also be that of a folder.
        List<String> parts = Arrays.asList(line.strip().split(": ", -1));
        return Stream.concat(
                parts.stream().skip(parts.size() > 2 ? 1 : 0),
                Arrays.stream(line.split("[\\s:,;()\\[\\]]+", -1))
                        .map(it -> it.replaceFirst("\\.$", ""))
                        .filter(it -> it.contains("/") || it.contains(".")));
    }

    /** Where the workspace begins in an absolute path depends on the pool, so every end of one that may lie in it is tried. */
    private static Stream<String> relative(String path, RunId run) {
        List<String> names = Arrays.stream(path.split("/", -1))
                .filter(it -> !it.isEmpty() && !it.equals("."))
                .toList();
        if (!path.startsWith("/")) {
            return Stream.of(String.join("/", names));
        }
        return Stream.of("/workspace/", "sortie", run.text()).anyMatch(path::contains)
                ? IntStream.range(1, names.size()).mapToObj(from -> String.join("/", names.subList(from, names.size())))
                : Stream.empty();
    }
}
