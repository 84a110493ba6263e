package dev.sortie.pools.orchestrator;

import dev.sortie.files.Disk;
import dev.sortie.files.NoRoomException;
import dev.sortie.files.Text;
import dev.sortie.model.Tree;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Launch;
import dev.sortie.runner.JournalRecord;
import dev.sortie.runner.OutputSelector;
import dev.sortie.runner.ResultEvaluator;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.shell.Tar;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;

/** Reads what the wrapper has packed, stores it, and judges the attempt. A name from it is never used as a path. */
public final class ResultArchiveReader {
    private static final int LONGEST_NOTE = 4096;

    private final Launch launch;
    private final Map<String, Tree.Entry> files = new HashMap<>();
    private final Map<String, String> notes = new HashMap<>();

    private final OutputSelector selector;

    private ResultArchiveReader(Launch launch) {
        this.launch = launch;
        selector = new OutputSelector(launch);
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
                failure == null || failure.kind().isOwn() ? outputs() : Workspaces.Collected.NOTHING);
    }

    /** The result of an attempt of which there is only the log so far. */
    public static Result unfinished(Launch launch, String node, long startedAt, Failure failure) throws IOException {
        var end = new JournalRecord(JournalRecord.Kind.LOST, launch.id().toString(), 0, "", 0);
        return ResultEvaluator.result(launch, node, startedAt, end, failure, Workspaces.Collected.NOTHING);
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
        notes.getOrDefault("unreadable", "").lines().findFirst().ifPresent(selector::markUnreadable);
        return selector.result(
                files.values().stream().filter(it -> selector.select(it.path())).toList());
    }

    private void take(TarArchiveEntry entry, InputStream content) throws IOException {
        String name = entry.getName().replaceAll("/$", "");
        String path = name.startsWith(InputArchive.WORKSPACE + "/")
                ? name.substring(InputArchive.WORKSPACE.length() + 1)
                : "";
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
                Tree.Entry found = selector.overLimit() ? null : Tar.read(entry, content, path, files, launch.blobs());
                if (found != null) {
                    files.put(name, found);
                    selector.prior().compare(found, entry.getLastModifiedTime().toInstant());
                }
            } catch (NoRoomException e) {
                if (!e.never()) {
                    throw e;
                }
                selector.markTooLarge(e);
            }
        }
    }
}
