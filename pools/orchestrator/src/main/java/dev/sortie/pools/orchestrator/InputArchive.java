package dev.sortie.pools.orchestrator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Blobs;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Input;
import dev.sortie.pool.Launch;
import dev.sortie.pool.tracker.TrackedAttempt;
import dev.sortie.pool.tracker.TrackedAttempt.Wish;
import dev.sortie.runner.Orders;
import dev.sortie.runner.OutputSelector;
import dev.sortie.runner.PriorOutputs;
import dev.sortie.runner.shell.Tar;
import dev.sortie.runner.staging.TarSink;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.BufferedOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** All that an attempt's container is sent, as one tar: the workspace and the orders. */
public final class InputArchive {
    static final String WORKSPACE = "workspace";

    private final TrackedAttempt tracked;
    private final WorkspaceContents contents;
    private final byte[] outputs;
    private final byte[] order;

    /** Throws a {@link SortieException} if an input is missing. */
    public InputArchive(TrackedAttempt tracked, OrchestratorConfig.Tasks pool) {
        this.tracked = tracked;
        Launch launch = tracked.launch;
        contents = WorkspaceContents.of(launch);
        contents.requireStored(launch.blobs(), it -> true);
        outputs = Orders.outputs(new OutputSelector(launch.task()), WORKSPACE).getBytes(UTF_8);
        order = Orders.forContainer(
                        launch, variables(launch, pool), pool.grace().toSeconds())
                .getBytes(UTF_8);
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
        WorkspaceContents.priorFiles(tracked.launch)
                .forEach(it -> tar.setTime(Tree.join(WORKSPACE, it), PriorOutputs.STAGED_AT));
        Blobs blobs = tracked.launch.blobs();
        contents.writeTo(real ? new TarSink(tar, WORKSPACE, blobs) : new BlankSink(tar, blobs));
        // The order holds the secrets, so it travels here, and the wrapper removes it once it is read.
        var own = new TarSink(tar, "sortie", blobs);
        own.text("outputs", outputs);
        own.text("order", order);
        tar.finish();
        buffered.flush();
    }

    private static Map<String, String> variables(Launch launch, OrchestratorConfig.Tasks pool) {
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
        return variables;
    }

    /** Writes zeros in place of files' content. */
    private static final class BlankSink extends TarSink {
        private final byte[] blank = new byte[1 << 16];
        private final Tar tar;

        BlankSink(Tar tar, Blobs blobs) {
            super(tar, WORKSPACE, blobs);
            this.tar = tar;
        }

        @Override
        public void entry(Tree.Entry entry) throws IOException {
            if (entry.hash() == null) {
                super.entry(entry);
                return;
            }
            tar.file(Tree.join(WORKSPACE, entry.path()), entry.mode(), entry.size(), to -> {
                for (long left = entry.size(); left > 0; left -= blank.length) {
                    to.write(blank, 0, (int) Math.min(left, blank.length));
                }
            });
        }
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
