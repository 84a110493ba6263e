package dev.sortie.files.snapshot;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Home;
import dev.sortie.files.Walker;
import dev.sortie.files.delivery.Delivery;
import dev.sortie.files.delivery.ResultsFolder;
import dev.sortie.model.Glob;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Origin;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.TaskSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the files of a snapshot, and leaves out what Sortie itself writes. */
final class FileSelection {
    private static final long DEFAULT_LIMIT = 1L << 30;
    private static final int LARGEST_NAMED = 5;

    private record Choice(TaskSpec.FileChoice files, boolean keepLinks) {}

    private final Path root;
    private final Set<Path> own = new HashSet<>();
    private final @Nullable Path experimentFile;
    private final Map<Choice, List<Walker.Found>> known = new HashMap<>();
    private final Map<Boolean, List<Walker.Found>> everything = new HashMap<>();

    FileSelection(TaskGraph graph, Home home) {
        Origin origin = graph.plan().origin();
        root = Path.of(origin.folder());
        experimentFile = origin.file() == null ? null : Path.of(origin.file());
        Path out = Path.of(origin.out());
        own.addAll(List.of(home.root(), out, out.resolve(ResultsFolder.TABLE), root.resolve(Origin.RESULTS_FOLDER)));
        if (out.equals(root)) {
            graph.plan().steps().forEach(step -> own.add(out.resolve(step.name())));
        }
    }

    /** A job's {@code files}. */
    List<Walker.Found> files(Step step, TaskSpec spec) throws IOException {
        var choice = new Choice(spec.data().files(), spec.data().keepLinks());
        List<Walker.Found> files = known.get(choice);
        if (files == null) {
            if (spec.data().files().all()) {
                List<Glob> leftOut =
                        spec.data().files().globs().stream().map(Glob::new).toList();
                files = everything(spec.data().keepLinks()).stream()
                        .filter(it -> leftOut.stream().noneMatch(glob -> glob.covers(it.path())))
                        .toList();
                checkSize(files);
            } else {
                files = List.copyOf(matching(step, spec));
            }
            known.put(choice, files);
        }
        return files;
    }

    /** A task's own folder. */
    List<Walker.Found> folder(String folder, TaskSpec spec) throws IOException {
        var files = new ArrayList<Walker.Found>();
        Walker.Found start = Walker.find(root.resolve(folder).normalize(), "", false)
                .orElseThrow(() -> SortieException.badInput("the folder " + folder + " is gone"));
        Walker.walk(start, spec.data().keepLinks(), it -> !isGenerated(it), files::add);
        files.removeIf(it -> it.path().isEmpty());
        return files;
    }

    /** A path input, whole. */
    Optional<List<Walker.Found>> source(String path, TaskSpec spec) throws IOException {
        Optional<Walker.Found> start = Walker.find(root.resolve(Home.expand(path)), "", false);
        var files = new ArrayList<Walker.Found>();
        if (start.isPresent()) {
            Walker.walk(
                    start.get(),
                    spec.data().keepLinks(),
                    it -> !own.contains(it.file().normalize()),
                    files::add);
        }
        return start.map(it -> files);
    }

    /** What an image is built from. The runtime itself reads its {@code .dockerignore}. */
    List<Walker.Found> buildFolder(String folder) throws IOException {
        List<Walker.Found> files = unignored(root.resolve(Home.expand(folder)).normalize(), true, it -> false);
        checkSize(files);
        return files;
    }

    private List<Walker.Found> everything(boolean keepLinks) throws IOException {
        if (!everything.containsKey(keepLinks)) {
            everything.put(keepLinks, unignored(root, keepLinks, new IgnoreRules(root)::ignores));
        }
        return requireNonNull(everything.get(keepLinks));
    }

    private List<Walker.Found> unignored(Path folder, boolean keepLinks, Predicate<Walker.Found> ignored)
            throws IOException {
        var files = new ArrayList<Walker.Found>();
        Walker.walk(
                Walker.find(folder, "", false).orElseThrow(),
                keepLinks,
                it -> !it.file().endsWith(".git")
                        && !it.file().equals(experimentFile)
                        && !isGenerated(it)
                        && !ignored.test(it),
                files::add);
        files.removeIf(it -> it.path().isEmpty());
        return files;
    }

    private Collection<Walker.Found> matching(Step step, TaskSpec spec) throws IOException {
        var files = new TreeMap<String, Walker.Found>();
        Walker.Filter filter = it -> !isGenerated(it);
        for (String glob : spec.data().files().globs()) {
            List<Walker.Found> matches =
                    Walker.match(root, new Glob(glob), spec.data().keepLinks(), filter);
            if (matches.isEmpty()) {
                throw SortieException.badInput(
                        "step '" + step.name() + "': nothing in " + root + " matches '" + glob + "' of its 'files'");
            }
            for (Walker.Found match : matches) {
                Walker.walk(match, spec.data().keepLinks(), filter, it -> files.put(it.path(), it));
            }
        }
        return files.values();
    }

    /** Whether this path is one of Sortie's own. */
    private boolean isGenerated(Walker.Found found) {
        Path file = found.file();
        return own.contains(file)
                || Delivery.isBeside(file)
                || file.endsWith(ResultsFolder.CLAIM)
                || (found.stat().isFolder() && Files.exists(file.resolve(ResultsFolder.MARKER)));
    }

    private void checkSize(List<Walker.Found> files) {
        Map<String, Long> sizes = files.stream()
                .filter(it -> it.stat().isFile())
                .collect(Collectors.groupingBy(
                        it -> it.path().replaceFirst("(?s)/.*", "/"),
                        Collectors.summingLong(it -> it.stat().size())));
        long total = sizes.values().stream().mapToLong(Long::longValue).sum();
        if (total > DEFAULT_LIMIT) {
            String largest = sizes.entrySet().stream()
                    .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                    .limit(LARGEST_NAMED)
                    .map(it -> String.format(
                            Locale.ROOT, "  %9s  %s%n", Quantities.formatBytes(it.getValue()), it.getKey()))
                    .collect(Collectors.joining());
            throw SortieException.badInput(root + " holds " + Quantities.formatBytes(total) + ", and no more than "
                    + Quantities.formatBytes(DEFAULT_LIMIT)
                    + " is snapshotted unless you ask. The largest:\n" + largest
                    + "List what the tasks need under 'files', or what they don't in .sortieignore. Large data can stay\n"
                    + "where it is, as an input with 'mount: true' or with 'workspace: in-place'.");
        }
    }
}
