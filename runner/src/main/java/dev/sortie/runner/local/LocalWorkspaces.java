package dev.sortie.runner.local;

import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.files.NoRoomException;
import dev.sortie.files.Walker;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Glob;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Phase;
import dev.sortie.pool.Launch;
import dev.sortie.pool.NodePaths;
import dev.sortie.runner.OutputSelector;
import dev.sortie.runner.PriorOutputs;
import dev.sortie.runner.WorkspaceException;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.shell.AllowedFolders;
import dev.sortie.runner.staging.DiskSink;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Workspaces on a disk that the server sees, under the pool's work folder. Inputs are copied in, so a task can't reach the store or
 * another task through them. Outputs are linked into the store, once no process of the task is left.
 */
public final class LocalWorkspaces implements Workspaces {
    /** Listing a folder of logs costs about as much as this many looks for a file that is not there. */
    private static final int WORTH_A_LISTING = 64;

    private final Set<Path> runFolders = ConcurrentHashMap.newKeySet();
    private final boolean writtenElsewhere;

    /** {@code writtenElsewhere} says that tasks run on another machine, which shares the disk. */
    public LocalWorkspaces(boolean writtenElsewhere) {
        this.writtenElsewhere = writtenElsewhere;
    }

    /** Where the workspace of a task's last failed attempt is kept, if it was among the run's first failures. */
    public static Path kept(Attempt attempt) {
        return runFolder(attempt).resolve("failed").resolve(attempt.task().toString());
    }

    /** Empties the folder of a run that has no attempts, and tells how many workspaces were in it. */
    public static long removeLeftovers(Path runFolder, boolean keepResumable) throws IOException {
        long removed = 0;
        for (Path entry : Disk.list(runFolder)) {
            if (!keepResumable || !entry.endsWith("resume")) {
                removed += entry.endsWith("resume") || entry.endsWith("failed")
                        ? Disk.list(entry).size()
                        : Files.isDirectory(entry) ? 1 : 0;
                Disk.delete(entry);
            }
        }
        if (Disk.list(runFolder).isEmpty()) {
            Disk.delete(runFolder);
        }
        return removed;
    }

    private static Path runFolder(Attempt attempt) {
        return Path.of(attempt.site(), attempt.id().run().text());
    }

    private static Path folder(Launch launch) {
        return switch (launch.spec().data().workspace()) {
            case IN_PLACE -> Path.of(launch.folder());
            case PRIVATE -> ownFolder(launch);
            case RESUME ->
                runFolder(launch.attempt())
                        .resolve("resume")
                        .resolve(launch.task().id().toString());
        };
    }

    private static Path ownFolder(Launch launch) {
        return runFolder(launch.attempt()).resolve(Long.toString(launch.id().number()));
    }

    @Override
    public Place place(Launch launch) {
        return new Place(
                folder(launch).toString(),
                launch.log().toString(),
                launch.metrics().toString());
    }

    @Override
    public boolean remote() {
        return false;
    }

    @Override
    public void prepareClaims(List<Launch> launches) throws IOException {
        for (Launch launch : launches) {
            Disk.folder(Disk.parent(launch.log()));
        }
    }

    @Override
    public Map<AttemptId, String> stage(List<Launch> launches, Predicate<Launch> wanted) throws IOException {
        var impossible = new HashMap<AttemptId, String>();
        var there = new HashSet<Path>();
        for (Launch launch : launches) {
            try {
                if (there.add(Disk.parent(launch.log()))) {
                    prepareClaims(List.of(launch));
                }
                stage(launch, () -> wanted.test(launch), there);
            } catch (SortieException e) {
                impossible.put(launch.id(), e.getMessage());
            } catch (IOException e) {
                throw new WorkspaceException(e, launch.attempt().site());
            }
        }
        return impossible;
    }

    /** Tasks write straight to the server's files. */
    @Override
    public void follow(List<Launch> running) {}

    @Override
    public Set<AttemptId> withoutMetrics(List<Launch> ended) {
        if (writtenElsewhere || ended.size() < WORTH_A_LISTING) {
            return Set.of();
        }
        var without = new HashSet<AttemptId>();
        ended.stream()
                .collect(Collectors.groupingBy(it -> Disk.parent(it.metrics())))
                .forEach((folder, launches) -> {
                    String[] names = launches.size() < WORTH_A_LISTING
                            ? null
                            : folder.toFile().list();
                    if (names != null) {
                        var there = new HashSet<>(Arrays.asList(names));
                        launches.stream()
                                .filter(it -> !there.contains(
                                        it.metrics().getFileName().toString()))
                                .forEach(it -> without.add(it.id()));
                    }
                });
        return without;
    }

    @Override
    public Map<AttemptId, Collected> collect(List<Launch> launches, Function<Launch, Wanted> wanted)
            throws IOException {
        var collected = new HashMap<AttemptId, Collected>();
        if (writtenElsewhere) {
            launches.stream().flatMap(LocalWorkspaces::waysToResults).distinct().forEach(SharedDisk::lookAfresh);
        }
        for (Launch launch : launches) {
            collected.put(
                    launch.id(),
                    wanted.apply(launch) == Wanted.LOG
                            ? Collected.NOTHING
                            : collect(launch, wanted.apply(launch) == Wanted.OUTPUTS));
        }
        if (collected.values().stream().anyMatch(it -> !it.outputs().isEmpty())) {
            try {
                launches.get(0).blobs().flush();
            } catch (IOException e) {
                throw new WorkspaceException(e, "the file store");
            }
        }
        return collected;
    }

    @Override
    public void release(List<Released> attempts) throws IOException {
        for (Released attempt : attempts) {
            release(attempt.launch(), attempt.end());
        }
    }

    private static Stream<Path> waysToResults(Launch launch) {
        return Stream.concat(
                Stream.of(Disk.parent(launch.log()), launch.log(), launch.metrics()),
                SharedDisk.waysTo(launch.task().outputGlobs()).stream().map(folder(launch)::resolve));
    }

    /** {@code there} holds the folders that are known to exist. */
    private void stage(Launch launch, BooleanSupplier wanted, Set<Path> there) throws IOException {
        Path folder = folder(launch);
        if (!launch.spec().staged()) {
            if (!there.contains(folder) && !Files.isDirectory(folder)) {
                throw SortieException.badInput("could not start: its folder " + folder + " is gone");
            }
            there.add(folder);
            return;
        }
        if (there.add(runFolder(launch.attempt()))) {
            runFolders.add(Disk.privateFolder(runFolder(launch.attempt())));
        }
        if (launch.attempt().afresh()) {
            Disk.delete(folder);
        }
        if (launch.spec().data().workspace() == TaskSpec.Workspace.PRIVATE) {
            fill(folder, launch, wanted);
        } else if (!Files.exists(folder) && fill(ownFolder(launch), launch, wanted)) {
            Disk.folder(Disk.parent(folder));
            Files.move(ownFolder(launch), folder);
        }
    }

    private static boolean fill(Path folder, Launch launch, BooleanSupplier wanted) throws IOException {
        WorkspaceContents contents = WorkspaceContents.of(launch);
        try {
            Files.createDirectory(folder);
        } catch (FileAlreadyExistsException e) {
            Disk.delete(folder);
            Files.createDirectory(folder);
        }
        if (!contents.writeTo(new DiskSink(folder, launch.blobs()), wanted)) {
            return false;
        }
        for (String path : WorkspaceContents.priorFiles(launch)) {
            Files.setLastModifiedTime(folder.resolve(path), FileTime.from(PriorOutputs.STAGED_AT));
        }
        return true;
    }

    private Collected collect(Launch launch, boolean clean) throws IOException {
        Path folder = folder(launch);
        var selector = new OutputSelector(launch);
        try {
            var all = new ArrayList<Walker.Found>();
            for (Walker.Found listed : findOutputs(launch, selector)) {
                Walker.Found it = writtenElsewhere ? afresh(listed) : listed;
                Instant modified = Instant.ofEpochSecond(0, it.stat().modified());
                if (it.stat().isFile() && selector.prior().keptItsTime(it.path(), modified)) {
                    selector.prior().compare(it.path(), Disk.hash(it.file()));
                }
                all.add(it);
            }
            List<Walker.Found> found = selector.written(all, Walker.Found::path);
            var entries = new ArrayList<Tree.Entry>();
            boolean succeeded = clean && selector.problem() == null;

            boolean disposable = succeeded && launch.spec().data().workspace() == TaskSpec.Workspace.PRIVATE;
            Walker.Hasher store = it -> {
                try {
                    return store(it, folder, disposable, launch.blobs());
                } catch (IOException e) {
                    if (!(e instanceof FileSystemException) && !Disk.isFull(e)) {
                        requireReadable(it.file());
                    }
                    throw e;
                }
            };
            for (Walker.Found it : found) {
                entries.add(it.entry(store));
            }
            return selector.result(entries);
        } catch (NoRoomException e) {
            throw e;
        } catch (IOException e) {
            if (e instanceof FileSystemException file
                    && !Disk.isFull(e)
                    && String.valueOf(file.getFile()).startsWith(folder.toString())) {
                selector.markUnreadable(Disk.describe(e, folder).replace(folder + "/", ""));
                return selector.result(List.of());
            }
            throw new WorkspaceException(e, "the file store");
        }
    }

    /** Outputs that are only checked, and not kept, are not looked into. */
    private static Collection<Walker.Found> findOutputs(Launch launch, OutputSelector selector) throws IOException {
        Walker.Filter notMounted = it -> !selector.mounts().contains(it.path());
        var listed = new TreeMap<String, Walker.Found>();
        for (Glob glob : selector.globs()) {
            for (Walker.Found match : Walker.match(folder(launch), glob, selector.keepsLinks(), notMounted)) {
                if (selector.select(match.path()) && launch.keepOutputs()) {
                    requireAllowed(launch, match);
                    Walker.walk(
                            match,
                            selector.keepsLinks(),
                            it -> notMounted.accepts(it) && requireAllowed(launch, it),
                            it -> listed.put(it.path(), it));
                }
            }
        }
        return listed.values().stream().filter(it -> selector.select(it.path())).toList();
    }

    /** True, or else it throws. The server follows the links in a folder that a task ran in, even those that a container could not. */
    private static boolean requireAllowed(Launch launch, Walker.Found output) throws IOException {
        if (launch.paths() != null && !launch.spec().staged()) {
            new AllowedFolders(launch.paths().allowed()).require(output, NodePaths.KEY);
        }
        return true;
    }

    /** A read error names no file, so only a second reading tells it from an error of the store. */
    private static void requireReadable(Path file) throws IOException {
        try (InputStream content = Files.newInputStream(file)) {
            content.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            throw new FileSystemException(file.toString(), null, e.getMessage());
        }
    }

    private static Walker.Found afresh(Walker.Found found) throws IOException {
        if (!found.stat().isFile()) {
            return found;
        }
        SharedDisk.lookAfresh(found.file());
        return Walker.find(found.file(), found.path(), false).orElse(found);
    }

    /** A file that is reachable from outside the workspace, or kept after a failure, may be written to later. */
    private static Hash store(Walker.Found file, Path workspace, boolean disposable, Blobs blobs) throws IOException {
        if (file.stat().size() <= Blobs.SMALL_BYTES) {
            try (InputStream content = Files.newInputStream(file.file())) {
                return blobs.addSoon(content, file.stat().size());
            }
        }
        return blobs.add(
                file.file(),
                disposable
                        && file.stat().links() == 1
                        && file.file().toRealPath().startsWith(workspace.toRealPath()));
    }

    private static void release(Launch launch, Phase end) throws IOException {

        if (!launch.spec().staged()) {
            return;
        }
        Path kept = kept(launch.attempt());
        if ((end == Phase.FAILED || end == Phase.SUCCEEDED) && Files.exists(kept)) {
            Disk.delete(kept);
        }
        if (end == Phase.FAILED
                && Files.exists(ownFolder(launch))
                && Disk.list(Disk.parent(kept)).size() < FAILED_KEPT) {
            Disk.folder(Disk.parent(kept));
            Files.move(ownFolder(launch), kept);
        }
        Disk.deleteFolder(ownFolder(launch));
        if (end == Phase.SUCCEEDED && launch.spec().data().workspace() == TaskSpec.Workspace.RESUME) {
            Disk.delete(folder(launch));
        }
    }

    @Override
    public void tidy() throws IOException {
        for (Path run : runFolders) {
            for (Path folder : List.of(run.resolve("failed"), run.resolve("resume"), run)) {
                if (Disk.list(folder).isEmpty()) {
                    Files.deleteIfExists(folder);
                }
            }
        }
        runFolders.clear();
    }
}
