package dev.sortie.store.content;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Gathers small content for the store's folder, from any thread, and writes it many files at a time. */
final class SmallFileWriter {
    private static final int MOST_WAITING = 4096;
    private static final int MOST_WAITING_BYTES = 8 << 20;
    private static final Set<StandardOpenOption> NEW = Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    private static final FileAttribute<?> READ_ONLY =
            PosixFilePermissions.asFileAttribute(Set.of(PosixFilePermission.OWNER_READ));

    private final Function<Hash, Path> place;
    private final LongConsumer grown;
    private final BundleWriter recent;
    private final Map<Hash, byte[]> waiting = new ConcurrentHashMap<>();
    private final AtomicLong waitingBytes = new AtomicLong();
    /** A file is written under its own name, and must not count as there before it is whole. */
    private final List<Object> locks = Stream.generate(Object::new).limit(64).toList();

    SmallFileWriter(BundleWriter recent, Function<Hash, Path> place, LongConsumer grown) {
        this.recent = recent;
        this.place = place;
        this.grown = grown;
    }

    boolean isWhole(Hash hash) {
        synchronized (lock(hash)) {
            return Files.exists(place.apply(hash));
        }
    }

    void add(Hash hash, byte[] content) throws IOException {
        long bytes = waitingBytes.addAndGet(waiting.putIfAbsent(hash, content) == null ? content.length : 0);
        if (waiting.size() >= MOST_WAITING || bytes >= MOST_WAITING_BYTES) {
            flush();
        }
    }

    /** After a failure the content still waits, so no thread takes another's failed flush for a success. */
    synchronized void flush() throws IOException {
        Map<Hash, byte[]> batch = Map.copyOf(waiting);
        if (batch.isEmpty()) {
            return;
        }
        recent.add(batch, () -> Threads.map(List.copyOf(batch.entrySet()), it -> write(it.getKey(), it.getValue())));
        batch.forEach((hash, content) -> {
            waiting.remove(hash);
            waitingBytes.addAndGet(-content.length);
        });
    }

    /** False if the file was there already. */
    private boolean write(Hash hash, byte[] content) throws IOException {
        Path file = place.apply(hash);
        synchronized (lock(hash)) {
            try (FileChannel out = create(file)) {
                for (var bytes = ByteBuffer.wrap(content); bytes.hasRemaining(); ) {
                    out.write(bytes);
                }
            } catch (FileAlreadyExistsException e) {
                return false;
            } catch (IOException e) {
                Files.deleteIfExists(file);
                throw e;
            }
        }
        grown.accept(content.length);
        return true;
    }

    private static FileChannel create(Path file) throws IOException {
        try {
            return FileChannel.open(file, NEW, READ_ONLY);
        } catch (NoSuchFileException e) {
            Disk.folder(Disk.parent(file));
            return FileChannel.open(file, NEW, READ_ONLY);
        }
    }

    private Object lock(Hash hash) {
        return locks.get(Math.floorMod(hash.hashCode(), locks.size()));
    }
}
