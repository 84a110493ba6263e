package dev.sortie.pools.orchestrator;

import dev.sortie.files.Disk;
import dev.sortie.pool.tracker.AttemptTracker;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The tars that the attempts of one run share, in a folder that their containers can read. Each is sent once, and every attempt
 * unpacks a copy of its own. The folder is asked each time whether it still has one. Any thread may use this.
 */
public final class SharedArchives {
    /** An input that only one task takes looks like any other, so not all that is unused can stay. */
    static final int MOST_UNUSED = 16;
    /** The threads for transfers must not all wait for one large archive. */
    private static final long WAIT_MILLIS = 250;

    /** Where the archives are. */
    public interface Folder {
        boolean has(String name, long size) throws IOException;

        /** The archive gets its name only when it is whole. */
        void put(String name, long size, Disk.Content content) throws IOException;

        void remove(String name) throws IOException;
    }

    private static final class Archive {
        /** Held while it is sent or removed. */
        final ReentrantLock changing = new ReentrantLock();

        final Set<String> attempts = ConcurrentHashMap.newKeySet();
        volatile long size;
    }

    /** The least recently used first. */
    private final Map<String, Archive> archives = new LinkedHashMap<>(16, 0.75f, true);

    /** Sees to it that the folder has all that an attempt shares until that is released, and returns the names. */
    public List<String> provide(InputArchive input, Folder folder) throws IOException {
        Map<String, TarContent> needed = input.shared();
        for (var entry : needed.entrySet()) {
            provide(input.attempt(), entry.getKey(), entry.getValue()::size, entry.getValue()::writeTo, folder);
        }
        return List.copyOf(needed.keySet());
    }

    void provide(String attempt, String name, AttemptTracker.Work<Long> size, Disk.Content content, Folder folder)
            throws IOException {
        Archive archive = use(attempt, name);
        if (archive.size == 0) {
            archive.size = size.run();
        }
        if (!archive.changing.isLocked() && folder.has(name, archive.size)) {
            return;
        }
        lock(archive);
        try {
            if (!folder.has(name, archive.size)) {
                removeUnused(folder);
                folder.put(name, archive.size, content);
            }
        } finally {
            archive.changing.unlock();
        }
    }

    public synchronized void release(String attempt) {
        archives.values().forEach(it -> it.attempts.remove(attempt));
    }

    private synchronized Archive use(String attempt, String name) {
        Archive archive = archives.computeIfAbsent(name, it -> new Archive());
        archive.attempts.add(attempt);
        return archive;
    }

    private static void lock(Archive archive) throws IOException {
        try {
            if (!archive.changing.tryLock(WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
                throw new IOException("the files that it shares with other tasks are being sent");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }

    private void removeUnused(Folder folder) throws IOException {
        for (Map.Entry<String, Archive> old : surplus()) {
            Archive archive = old.getValue();
            if (archive.changing.tryLock()) {
                try {
                    // An attempt that comes after this look finds the lock taken.
                    if (archive.attempts.isEmpty()) {
                        folder.remove(old.getKey());
                        forgetIfUnused(old.getKey(), archive);
                    }
                } finally {
                    archive.changing.unlock();
                }
            }
        }
    }

    private synchronized List<Map.Entry<String, Archive>> surplus() {
        List<Map.Entry<String, Archive>> unused = archives.entrySet().stream()
                .filter(it -> it.getValue().attempts.isEmpty())
                .map(it -> Map.entry(it.getKey(), it.getValue()))
                .toList();
        return unused.subList(0, Math.max(0, unused.size() - MOST_UNUSED));
    }

    private synchronized void forgetIfUnused(String name, Archive archive) {
        if (archive.attempts.isEmpty()) {
            archives.remove(name, archive);
        }
    }
}
