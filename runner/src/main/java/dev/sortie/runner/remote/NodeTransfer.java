package dev.sortie.runner.remote;

import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.pool.Activities;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.output.ProxyOutputStream;

/** Counts the bytes of a transfer to or from a node, and shows them with their rate if they are many. */
public final class NodeTransfer implements AutoCloseable {
    private static final long SHOWN_FROM_BYTES = 8 << 20;

    private final long began = System.nanoTime();
    private final AtomicLong moved = new AtomicLong();
    private final AtomicLong skipped = new AtomicLong();
    private final Runnable requireWanted;
    private final Activities.Shown shown;

    /** {@code requireWanted} is run with every piece, and ends the transfer by throwing. */
    public NodeTransfer(Activities activities, RunId run, String what, long total, Runnable requireWanted) {
        this.requireWanted = requireWanted;
        shown = activities.show(
                run,
                () -> total < SHOWN_FROM_BYTES
                        ? ""
                        : what + ": "
                                + Quantities.formatTransfer(
                                        Math.min(total, moved.get() + skipped.get()),
                                        total,
                                        moved.get(),
                                        System.nanoTime() - began));
    }

    /** Counts bytes that an earlier try has moved. */
    void skip(long bytes) {
        skipped.addAndGet(bytes);
    }

    public OutputStream counting(OutputStream out) {
        return new ProxyOutputStream(out) {
            @Override
            protected void afterWrite(int bytes) {
                add(bytes);
            }
        };
    }

    InputStream counting(InputStream in) {
        return new ProxyInputStream(in) {
            @Override
            protected void afterRead(int bytes) {
                add(Math.max(0, bytes));
            }
        };
    }

    void add(long bytes) {
        moved.addAndGet(bytes);
        requireWanted.run();
    }

    @Override
    public void close() {
        shown.close();
    }
}
