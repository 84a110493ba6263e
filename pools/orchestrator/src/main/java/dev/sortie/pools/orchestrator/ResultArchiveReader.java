package dev.sortie.pools.orchestrator;

import dev.sortie.files.Disk;
import dev.sortie.files.NoRoomException;
import dev.sortie.files.Text;
import dev.sortie.model.Glob;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Output;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Launch;
import dev.sortie.runner.JournalRecord;
import dev.sortie.runner.ResultEvaluator;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.shell.Tar;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.jspecify.annotations.Nullable;

/** Reads what the wrapper has packed, stores it, and judges the attempt. A name from it is never used as a path. */
public final class ResultArchiveReader {
    private static final int LONGEST_NOTE = 4096;

    private final Launch launch;
    private final Map<String, Tree.Entry> files = new HashMap<>();
    private final Map<String, String> notes = new HashMap<>();

    private @Nullable String tooLarge;

    private ResultArchiveReader(Launch launch) {
        this.launch = launch;
    }

    /** Fails unless the stream is whole. */
    public static ResultArchiveReader read(Launch launch, InputStream packed) throws IOException {
        var archiveReader = new ResultArchiveReader(launch);
        Tar.readAll(packed, tar -> {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                archiveReader.take(entry, tar);
            }
        });
        if (!archiveReader.notes.containsKey("journal")) {
            throw new EOFException("its results were cut short");
        }
        launch.blobs().flush();
        return archiveReader;
    }

    /**
     * The attempt's result.
     *
     * @param outside the failure if the container was ended from outside, or the wrapper recorded no end
     */
    public Result result(String node, long startedAt, Failure outside) throws IOException {
        String refusal = notes.get("refusal");
        if (refusal != null) {
            return Result.failed(node, new Failure(Failure.Kind.INPUT, "could not start: " + refusal.strip()));
        }
        long start =
                record(JournalRecord.Kind.STARTED).map(JournalRecord::millis).orElse(startedAt);
        JournalRecord end = record(JournalRecord.Kind.ENDED).orElse(null);
        if (end == null) {
            return unfinished(launch, node, start, outside);
        }
        Failure failure = end.how().equals("evicted") ? outside : ResultEvaluator.failure(launch, end);
        return ResultEvaluator.result(
                launch,
                node,
                start,
                end,
                failure,
                failure == null || failure.kind().isOwn() ? outputs() : new Workspaces.Collected(Tree.EMPTY, null));
    }

    /** The result of an attempt of which there is only the log so far. */
    public static Result unfinished(Launch launch, String node, long startedAt, Failure failure) throws IOException {
        var end = new JournalRecord(JournalRecord.Kind.LOST, launch.id().toString(), 0, "", 0);
        return ResultEvaluator.result(
                launch, node, startedAt, end, failure, new Workspaces.Collected(Tree.EMPTY, null));
    }

    private Optional<JournalRecord> record(JournalRecord.Kind kind) {
        return notes.getOrDefault("journal", "")
                .lines()
                .flatMap(it -> JournalRecord.parse(it).stream())
                .filter(it ->
                        it.kind() == kind && it.attempt().equals(launch.id().toString()))
                .findFirst();
    }

    private Workspaces.Collected outputs() {
        if (tooLarge != null) {
            return new Workspaces.Collected(Tree.EMPTY, tooLarge);
        }
        String missing = notes.getOrDefault("unreadable", "")
                .lines()
                .findFirst()
                .map(it -> "left an output that can't be read (" + it + ")")
                .orElse(null);
        var chosen = new HashSet<Tree.Entry>();
        for (Output output : launch.spec().data().outputs()) {
            Glob glob = output.glob(launch.task().params());
            List<Tree.Entry> matches =
                    files.values().stream().filter(it -> glob.covers(it.path())).toList();
            if (matches.isEmpty() && !output.optional() && missing == null) {
                missing = Workspaces.Collected.absent(output);
            }
            chosen.addAll(matches);
        }
        var tree = new Tree(List.copyOf(chosen));
        try {
            tree.checkNoFileIsAFolder();
        } catch (SortieException e) {
            return new Workspaces.Collected(Tree.EMPTY, "left outputs that " + e.getMessage());
        }
        return new Workspaces.Collected(tree, missing);
    }

    private void take(TarArchiveEntry entry, InputStream content) throws IOException {
        String name = entry.getName().replaceAll("/$", "");
        String path = name.startsWith(Bundle.WORKSPACE + "/") ? name.substring(Bundle.WORKSPACE.length() + 1) : "";
        if (name.equals("log") || name.equals("metrics")) {
            Path file = name.equals("log") ? launch.log() : launch.metrics();
            if (entry.getSize() > 0) {
                Disk.folder(Disk.parent(file));
                Disk.publish(file, 0, content::transferTo);
            }
        } else if (List.of("journal", "refusal", "unreadable").contains(name)) {
            notes.put(name, Text.lenient(content.readNBytes(LONGEST_NOTE)));
        } else if (Tree.isInside(path)) {
            try {
                Tree.Entry found = tooLarge != null ? null : Tar.read(entry, content, path, files, launch.blobs());
                if (found != null) {
                    files.put(name, found);
                }
            } catch (NoRoomException e) {
                if (!e.never()) {
                    throw e;
                }
                tooLarge = Workspaces.Collected.tooLarge(e);
            }
        }
    }
}
