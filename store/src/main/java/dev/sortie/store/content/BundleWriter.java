package dev.sortie.store.content;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Threads;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes many small files of the store durable with one flush. They are written together into a bundle, which is flushed,
 * and only then under their own names. The bundle goes once those are on the disk too; until then a start mends them from it.
 *
 * <p>A bundle is a series of a hash in hex, a length in four bytes, and the content.
 */
public final class BundleWriter {
    private static final Logger LOG = LoggerFactory.getLogger(BundleWriter.class);
    /** By then Linux has written the files by itself, many at a time, so that flushing each costs little. */
    private static final long KEPT_SECONDS = 45;

    public static final String FOLDER = "recent";

    private static final int HASH_BYTES = 64;
    private static final ScheduledExecutorService LATER =
            Executors.newSingleThreadScheduledExecutor(Threads.named("flush"));

    /** Takes one file of a bundle. */
    public interface Each {
        void accept(Hash hash, byte[] content) throws IOException;
    }

    /** Writes content under its own name. */
    interface Placing {
        void run() throws IOException;
    }

    private final Path folder;
    private final Function<Hash, Path> place;
    /** The bundles whose content has been written under its own names. */
    private final Set<Path> placed = ConcurrentHashMap.newKeySet();

    /** Mends what a crash left of the files in the folder's bundles. */
    BundleWriter(Path folder, Function<Hash, Path> place) throws IOException {
        this.folder = Disk.folder(folder);
        this.place = place;
        for (Path bundle : Disk.list(folder)) {
            for (var content : read(bundle).entrySet()) {
                Path file = place.apply(content.getKey());
                if (!Files.exists(file) || !Arrays.equals(Files.readAllBytes(file), content.getValue())) {
                    Disk.folder(Disk.parent(file));
                    Disk.publish(file, 0400, out -> out.write(content.getValue()));
                }
            }
            retireLater(bundle);
        }
    }

    void add(Map<Hash, byte[]> contents, Placing placing) throws IOException {
        Path bundle = folder.resolve(UUID.randomUUID().toString());
        Disk.publish(bundle, 0, stream -> {
            var out = new DataOutputStream(new BufferedOutputStream(stream, 1 << 16));
            for (var content : contents.entrySet()) {
                out.write(content.getKey().hex().getBytes(US_ASCII));
                out.writeInt(content.getValue().length);
                out.write(content.getValue());
            }
            out.flush();
        });
        try {
            Disk.sync(folder);
            placing.run();
        } finally {
            retireLater(bundle);
        }
    }

    /** What a store's bundles hold, for a reader beside its server. Their files may be half written, or damaged by a power cut. */
    public static void forEach(Path folder, Each each) throws IOException {
        for (Path bundle : Disk.list(folder)) {
            for (var content : read(bundle).entrySet()) {
                each.accept(content.getKey(), content.getValue());
            }
        }
    }

    /** Some content, if a bundle still holds it. */
    static Optional<byte[]> find(Path folder, Hash hash) throws IOException {
        for (Path bundle : Disk.list(folder)) {
            byte[] content = read(bundle).get(hash);
            if (content != null) {
                return Optional.of(content);
            }
        }
        return Optional.empty();
    }

    /** Flushes all files now, so that no start brings back what a sweep removes. */
    void retireAll() throws IOException {
        for (Path bundle : placed) {
            retire(bundle);
        }
    }

    private void retireLater(Path bundle) {
        placed.add(bundle);
        var unused = LATER.schedule(
                () -> {
                    try {
                        retire(bundle);
                    } catch (IOException e) {
                        LOG.warn("Left for 'sortie gc': {}", Disk.describe(e, bundle));
                    }
                },
                KEPT_SECONDS,
                TimeUnit.SECONDS);
    }

    private synchronized void retire(Path bundle) throws IOException {
        var shards = new HashSet<Path>();
        for (Hash hash : read(bundle).keySet()) {
            Path file = place.apply(hash);
            if (Files.exists(file)) {
                Disk.sync(file);
                shards.add(Disk.parent(file));
            }
        }
        for (Path shard : shards) {
            Disk.sync(shard);
        }
        Files.deleteIfExists(bundle);
        placed.remove(bundle);
    }

    /** As much as is whole. A bundle that a crash cut short has had none of its files written. */
    private static Map<Hash, byte[]> read(Path bundle) throws IOException {
        var contents = new LinkedHashMap<Hash, byte[]>();
        try {
            var in = ByteBuffer.wrap(Files.readAllBytes(bundle));
            byte[] name = new byte[HASH_BYTES];
            while (in.remaining() >= HASH_BYTES + Integer.BYTES) {
                int length = in.get(name).getInt();
                if (length < 0 || length > in.remaining()) {
                    break;
                }
                byte[] content = new byte[length];
                in.get(content);
                Hash hash = Hash.of(content);
                if (hash.hex().equals(new String(name, US_ASCII))) {
                    contents.put(hash, content);
                }
            }
        } catch (NoSuchFileException e) {
            LOG.debug("{} is retired already", bundle);
        }
        return contents;
    }
}
