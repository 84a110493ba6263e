package dev.sortie.server.storage;

import dev.sortie.model.SortieException;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes of a transfer, and ends it once they are more than it has room for. */
public final class TransferMeter {
    private final AtomicLong bytes = new AtomicLong();
    private final long room;
    private volatile long total;

    public TransferMeter(long room) {
        this.room = room;
    }

    public long bytes() {
        return bytes.get();
    }

    /** 0 while unknown. */
    public long total() {
        return total;
    }

    public void set(long done, long all) {
        bytes.set(done);
        total = Math.max(0, all);
        check(Math.max(done, all));
    }

    public void add(long more) {
        check(bytes.addAndGet(more));
    }

    private void check(long size) {
        if (size > room) {
            throw SortieException.badInput("it is over what is left of the server's 'max_upload' for one run");
        }
    }
}
