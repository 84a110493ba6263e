package dev.sortie.files.snapshot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Home;
import dev.sortie.files.Walker;
import dev.sortie.files.delivery.Delivery;
import dev.sortie.files.delivery.ResultsFolder;
import dev.sortie.model.Glob;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.Origin;
import dev.sortie.model.plan.Output;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.SweepItem;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.Templates;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files of a snapshot, and leaves out what Sortie itself writes. */
final class FileSelection {
    private static final long DEFAULT_LIMIT = 1L << 30;
    private static final int LARGEST_NAMED = 5;

    private record Choice(TaskSpec.FileChoice files, List<String> leftOut, boolean keepLinks) {}

    private final Path root;
    private final Set<Path> own = new HashSet<>();
    private final @Nullable Path experimentFile;
    /** Outputs that land among the user's files, by the folder that they land in. */
    private final Map<Path, List<Glob>> landing = new HashMap<>();

    private final Map<Choice, List<Walker.Found>> known = new HashMap<>();
    private final Map<Boolean, List<Walker.Found>> everything = new HashMap<>();

    FileSelection(TaskGraph graph, Home home) {
        Origin origin = graph.plan().origin();
        root = Path.of(origin.folder());
        experimentFile = origin.file() == null ? null : Path.of(origin.file());
        Path out = Path.of(origin.out());
        own.addAll(List.of(home.root(), out, out.resolve(ResultsFolder.TABLE), root.resolve(Origin.RESULTS_FOLDER)));
        for (Step step : graph.plan().steps()) {
            if (out.equals(root)) {
                own.add(out.resolve(step.name()));
            }
            if (step.returnsToFolders()
                    && step.items().stream().anyMatch(it -> it.folder() != null || it.spec() != null)) {
                graph.tasks(step.name())
                        .map(graph::task)
                        .filter(it -> it.folder() != null || !it.spec().staged())
                        .forEach(task -> addOutputDestinations(task.folder(), task.outputGlobs()));
            } else if (!step.spec().staged()) {
                List<Glob> globs = step.spec().data().outputs().stream()
                        .filter(it -> !it.path().matches("\\$\\{\\w+}"))
                        .map(it -> Templates.anyValue(it.path()))
                        .toList();
                (step.items().isEmpty()
                                ? Stream.<String>of((String) null)
                                : step.items().stream().map(SweepItem::folder).distinct())
                        .forEach(folder -> addOutputDestinations(folder, globs));
            }
        }
    }

    /** A job's {@code files}. */
    List<Walker.Found> files(Step step, TaskSpec spec) throws IOException {
        var choice =
                new Choice(spec.data().files(), staleOutputs(spec), spec.data().keepLinks());
        List<Walker.Found> files = known.get(choice);
        if (files == null) {
            List<Glob> leftOut = Stream.concat(
                            choice.leftOut().stream(),
                            spec.data().files().all() ? spec.data().files().globs().stream() : Stream.empty())
                    .map(Glob::new)
                    .toList();
            List<Glob> seeds = firstRoundFiles(spec);
            files = (spec.data().files().all() ? everything(spec.data().keepLinks()) : matching(step, spec))
                    .stream()
                            .filter(it -> !covered(leftOut, it.path()) || covered(seeds, it.path()))
                            .toList();
            if (spec.data().files().all()) {
                checkSize(files);
            }
            if (seeds.isEmpty()) {
                known.put(choice, files);
            }
        }
        return files;
    }

    /** A task's own folder. */
    List<Walker.Found> folder(String folder, TaskSpec spec) throws IOException {
        List<Glob> outputs = staleOutputs(spec).stream().map(Glob::new).toList();
        List<Glob> seeds = firstRoundFiles(spec);
        var files = new ArrayList<Walker.Found>();
        Walker.Found start = Walker.find(root.resolve(folder).normalize(), "", false)
                .orElseThrow(() -> SortieException.badInput("the folder " + folder + " is gone"));
        Walker.walk(
                start,
                spec.data().keepLinks(),
                it -> !isGenerated(it) && (!covered(outputs, it.path()) || covered(seeds, it.path())),
                files::add);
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

    private void addOutputDestinations(@Nullable String folder, List<Glob> outputs) {
        landing.computeIfAbsent(root.resolve(requireNonNullElse(folder, "")).normalize(), it -> new ArrayList<>())
                .addAll(outputs);
    }

    /** Whether Sortie, or a task of this experiment, writes this path. It would otherwise spoil the next run's cache. */
    private boolean isGenerated(Walker.Found found) {
        Path file = found.file();
        if (own.contains(file)
                || Delivery.isBeside(file)
                || file.endsWith(ResultsFolder.CLAIM)
                || (found.stat().isFolder() && Files.exists(file.resolve(ResultsFolder.MARKER)))) {
            return true;
        }
        for (Path folder = file.getParent(); folder != null && !landing.isEmpty(); folder = folder.getParent()) {
            List<Glob> outputs = landing.get(folder);
            if (outputs != null && covered(outputs, folder.relativize(file).toString())) {
                return true;
            }
        }
        return false;
    }

    /** The outputs that are the same for all of a job's tasks. The server leaves the others out as it stages each task. */
    private static List<String> staleOutputs(TaskSpec spec) {
        return spec.data().outputs().stream()
                .map(Output::path)
                .filter(it -> !Templates.hasNames(it))
                .toList();
    }

    /** The files that the first round takes in place of a previous round's outputs. */
    private static List<Glob> firstRoundFiles(TaskSpec spec) {
        return spec.data().inputs().stream()
                .filter(it -> it.kind() == Input.Kind.PREVIOUS)
                .map(it -> Templates.anyValue(it.name()))
                .toList();
    }

    private static boolean covered(List<Glob> globs, String path) {
        return globs.stream().anyMatch(it -> it.covers(path));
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
