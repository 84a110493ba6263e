package dev.sortie.pools.orchestrator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import dev.sortie.pool.Launch;
import dev.sortie.pool.tracker.TrackedAttempt;
import dev.sortie.pool.tracker.TrackedAttempt.Wish;
import dev.sortie.runner.shell.Tar;
import java.io.BufferedOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** All that an attempt's container is sent, as one tar: the workspace, the parameters and the order. */
public final class Bundle {
    static final String WORKSPACE = "workspace";

    private final TrackedAttempt tracked;
    private final Tree files;
    private final Map<String, String> texts = new LinkedHashMap<>();

    /** Throws a {@link SortieException} if an input is missing. */
    public Bundle(TrackedAttempt tracked, OrchestratorConfig.Tasks pool) {
        this.tracked = tracked;
        Launch launch = tracked.launch;
        Launch.Contents contents = launch.contents().get();
        files = contents.files()
                .with(new Tree(launch.mounts().entrySet().stream()
                        .map(it -> Tree.Entry.link(it.getKey(), it.getValue()))
                        .toList()));
        files.checkNoFileIsAFolder();
        for (Tree.Entry entry : files.entries()) {
            if (entry.hash() != null && !Files.exists(launch.blobs().path(entry.hash()))) {
                throw SortieException.notFound(
                        "could not start: '" + entry.path() + "' is missing from the file store");
            }
        }
        contents.texts().forEach((path, text) -> texts.put(WORKSPACE + "/" + path, text));
        texts.put("sortie/params.json", Value.toJson(launch.task().params()) + "\n");
        texts.put("sortie/outputs", Order.outputs(launch));
        texts.put("sortie/order", Order.run(launch, pool));
    }

    /** The tar's length. No file is read. */
    public long size() throws IOException {
        var counter = new Counter(OutputStream.nullOutputStream(), () -> true);
        write(counter, false);
        return counter.count;
    }

    /** Gives up once the attempt is to be stopped. */
    public void writeTo(OutputStream out) throws IOException {
        write(new Counter(out, () -> tracked.wish() != Wish.STOP), true);
    }

    private void write(OutputStream out, boolean real) throws IOException {
        var buffered = new BufferedOutputStream(out, 1 << 16);
        var tar = new Tar(buffered);
        byte[] blank = new byte[1 << 16];
        for (Tree.Entry entry : files.entries()) {
            if (real || entry.hash() == null) {
                tar.add(WORKSPACE, entry, tracked.launch.blobs());
            } else {
                tar.file(Tree.join(WORKSPACE, entry.path()), entry.mode(), entry.size(), to -> {
                    for (long left = entry.size(); left > 0; left -= blank.length) {
                        to.write(blank, 0, (int) Math.min(left, blank.length));
                    }
                });
            }
        }
        for (var text : texts.entrySet()) {
            byte[] bytes = text.getValue().getBytes(UTF_8);
            tar.file(text.getKey(), 0644, bytes.length, to -> to.write(bytes));
        }
        tar.finish();
        buffered.flush();
    }

    private static final class Counter extends FilterOutputStream {
        private final BooleanSupplier wanted;
        private long count;

        Counter(OutputStream out, BooleanSupplier wanted) {
            super(out);
            this.wanted = wanted;
        }

        @Override
        public void write(byte[] bytes, int from, int length) throws IOException {
            if (!wanted.getAsBoolean()) {
                throw new IOException("it is being stopped");
            }
            out.write(bytes, from, length);
            count += length;
        }
    }
}
