package dev.sortie.server.delivery;

import dev.sortie.model.Outage;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** Has runs that deliver into one folder take turns, so that each finds on record what the other has written. */
final class FolderLocks {
    private final Set<Path> held = new HashSet<>();

    <T> T holding(Path folder, Outage.Work<T> work) throws IOException {
        take(folder);
        try {
            return work.run();
        } finally {
            release(folder);
        }
    }

    private synchronized void take(Path folder) throws InterruptedIOException {
        try {
            while (!held.add(folder)) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private synchronized void release(Path folder) {
        held.remove(folder);
        notifyAll();
    }
}
