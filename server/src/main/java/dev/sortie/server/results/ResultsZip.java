package dev.sortie.server.results;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.DamagedContentException;
import dev.sortie.files.SecretFiles;
import dev.sortie.files.delivery.ResultsFolder;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.TaskState;
import dev.sortie.server.launch.Run;
import dev.sortie.server.tasks.ResultsCsv;
import dev.sortie.server.tasks.TaskViews;
import dev.sortie.store.content.BlobStore;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Set;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** A run's tables and saved outputs as one archive. */
public final class ResultsZip {
    private ResultsZip() {}

    public static void write(
            Run run, Counts counts, TaskViews tasks, BlobStore blobs, boolean withCode, OutputStream out)
            throws IOException {
        var zip = new ZipOutputStream(new BufferedOutputStream(out, 1 << 16), UTF_8);
        zip.setLevel(Deflater.BEST_SPEED);
        zip.putNextEntry(new ZipEntry(run.id() + "/results.csv"));
        TaskQuery rows = ResultsFolder.tableRows(counts);
        ResultsCsv.of(run, rows, tasks).writeTo(zip);
        // The plan of a cancelled sweep of millions would dwarf its results.
        if (rows.equals(TaskQuery.ALL)) {
            zip.putNextEntry(new ZipEntry(run.id() + "/planned.csv"));
            RunTables.writePlanned(run, zip);
        }
        if (TrialPaths.canTrace(run.graph())) {
            zip.putNextEntry(new ZipEntry(run.id() + "/trials.csv"));
            RunTables.write(RunTables.trials(run, tasks), zip);
        }
        if (withCode) {
            addCode(zip, run, blobs);
        }
        tasks.select(run, TaskQuery.of(null, TaskState.SUCCEEDED))
                .accept(task -> task.saved()
                        .entries()
                        .forEach(entry ->
                                add(zip, run.id() + "/" + task.resultPath() + "/" + entry.path(), entry, blobs)));
        zip.finish();
        zip.flush();
    }

    /** An archive is made to be passed on, so it lists the files with secrets and does not hold them. */
    private static void addCode(ZipOutputStream zip, Run run, BlobStore blobs) throws IOException {
        // A step may be named "code" too.
        String folder =
                run.plan().steps().stream().anyMatch(it -> it.name().equals("code")) ? "code.snapshot/" : "code/";
        Tree code = code(run.plan(), blobs);
        Set<String> secret = SecretFiles.in(code, blobs::path);
        code.filter(it -> !secret.contains(it))
                .entries()
                .forEach(it -> add(zip, run.id() + "/" + folder + it.path(), it, blobs));
        if (!secret.isEmpty()) {
            zip.putNextEntry(new ZipEntry(run.id() + "/" + SecretFiles.LIST));
            for (String path : secret) {
                zip.write((folder + path + "\n").getBytes(UTF_8));
            }
        }
    }

    /** The steps' files, and the folders that images are built from. */
    private static Tree code(Plan plan, BlobStore blobs) throws IOException {
        Tree all = Tree.EMPTY;
        for (var tree : plan.trees().entrySet().stream()
                .filter(it -> it.getKey().matches("(?s)(files|build):.*"))
                .map(it -> Map.entry(it.getKey().replaceFirst("(?s)^files:.*|^build:(\\./*$)?", ""), it.getValue()))
                .distinct()
                .toList()) {
            all = all.with(
                    blobs.read(tree.getValue(), Tree.class).under(Tree.isInside(tree.getKey()) ? tree.getKey() : ""));
        }
        return all;
    }

    /** A link becomes a file that holds its target. */
    private static void add(ZipOutputStream zip, String name, Tree.Entry entry, BlobStore blobs) {
        Hash hash = entry.hash();
        try {
            zip.putNextEntry(new ZipEntry(entry.isFolder() ? name + "/" : name));
            zip.write(requireNonNullElse(entry.link(), "").getBytes(UTF_8));
            if (hash != null) {
                try (InputStream in = blobs.open(hash)) {
                    in.transferTo(zip);
                }
            }
        } catch (DamagedContentException e) {
            throw e.about(name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
