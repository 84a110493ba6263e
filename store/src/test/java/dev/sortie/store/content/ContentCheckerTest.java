package dev.sortie.store.content;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Bucket;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.files.ObjectStore;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.config.Secret;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContentCheckerTest {
    private static final int LARGE = 300_000;

    @TempDir
    Path folder;

    private final Map<String, byte[]> objects = new ConcurrentHashMap<>();

    @ParameterizedTest
    @ValueSource(ints = {10, LARGE})
    void aDamagedFileIsSetAsideUntilItsContentIsStoredAgain(int size) throws IOException {
        var blobs = new BlobStore(folder);
        try (Lease lease = blobs.lease()) {
            Hash hash = lease.add(new byte[size]);
            assertThat(lease.has(hash)).isTrue();
            damage(blobs.path(hash));
            assertThatThrownBy(() -> read(blobs, hash)).hasMessageContaining("is damaged in the file store");
            assertThat(lease.has(hash)).isFalse();
            assertThat(folder.resolve("damaged/" + hash)).hasSize(size);

            lease.add(new byte[size]);
            assertThat(read(blobs, hash)).isEqualTo(new byte[size]);
            blobs.sweep(needed -> {});
            assertThat(folder.resolve("damaged")).isEmptyDirectory();
        }
    }

    @Test
    void aGoodCopyIsNotDroppedForADamagedOneThatNobodyHasRead() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        Hash hash = add(blobs, 10);
        try (Lease lease = blobs.lease()) {
            damage(blobs.path(hash));
            lease.add(Files.write(folder.resolve("output"), new byte[10]), true);
            assertThat(blobs.path(hash)).hasBinaryContent(new byte[10]);
            damage(blobs.path(hash));
            lease.add(new ByteArrayInputStream(new byte[10]));
            assertThat(blobs.path(hash)).hasBinaryContent(new byte[10]);
            damage(blobs.path(hash));
            lease.addSoon(new byte[10]);
            lease.flush();
            assertThat(blobs.path(hash)).hasBinaryContent(new byte[10]);
        }
    }

    @Test
    void aLargeCopyIsReplacedByAGoodOneAndCountedOnce() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        byte[] content = new byte[3 << 20];
        assertThat(blobs.size()).isZero();
        Hash hash = add(blobs, content.length);
        try (Lease lease = blobs.lease()) {
            for (boolean disposable : new boolean[] {false, true}) {
                damage(blobs.path(hash));
                lease.add(Files.write(folder.resolve("output"), content), disposable);
                assertThat(Disk.hash(blobs.path(hash))).isEqualTo(hash);
            }
        }
        assertThat(blobs.size()).isEqualTo(content.length);
        assertThat(folder.resolve("store/incoming")).isEmptyDirectory();
    }

    @Test
    void aLargeCopyIsTrustedOnlyIfNothingHasWrittenToItSinceItWasGood() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        Hash hash = add(blobs, 3 << 20);
        damage(blobs.path(hash));
        Instant written = Files.getLastModifiedTime(blobs.path(hash)).toInstant();
        try (Lease lease = blobs.lease()) {
            assertThat(lease.hasIntact(hash, written.plusSeconds(1))).isTrue();
            assertThat(lease.hasIntact(hash, written.minusSeconds(1))).isFalse();
        }
    }

    @Test
    void whatIsSetAsideStaysWhileItIsNeededAndNoLonger() throws IOException {
        var blobs = new BlobStore(folder);
        Hash hash = add(blobs, 10);
        damage(blobs.path(hash));
        assertThat(blobs.check(hash)).isEqualTo(Condition.LOST);
        var restarted = new BlobStore(folder);
        restarted.sweep(needed -> needed.accept(hash));
        assertThat(folder.resolve("damaged/" + hash)).exists();
        restarted.sweep(needed -> {});
        assertThat(folder.resolve("damaged")).isEmptyDirectory();
    }

    @Test
    void aRecentFileIsMendedFromItsBundleWithoutItsReaderNoticing() throws IOException {
        var blobs = new BlobStore(folder);
        try (Lease lease = blobs.lease()) {
            Hash hash = lease.addSoon(new byte[10]);
            lease.flush();
            damage(blobs.path(hash));
            assertThat(read(blobs, hash)).isEqualTo(new byte[10]);
            Files.delete(blobs.path(hash));
            assertThat(blobs.check(hash)).isEqualTo(Condition.MENDED);
            assertThat(blobs.check(hash)).isEqualTo(Condition.SOUND);
        }
    }

    @Test
    void aFileThatHasGrownIsFoundBeforeAReaderOfItsOldSizeGetsAny() throws IOException {
        var blobs = new BlobStore(folder);
        Hash hash = add(blobs, LARGE);
        Disk.publish(blobs.path(hash), 0400, "x".repeat(2 * LARGE));
        try (Lease lease = blobs.lease()) {
            assertThatThrownBy(() -> lease.open(hash, LARGE)).isInstanceOf(DamagedContentException.class);
        }
    }

    @Test
    void aDamagedRecordIsNotParsed() throws IOException {
        var blobs = new BlobStore(folder);
        try (Lease lease = blobs.lease()) {
            Hash hash = lease.add(Json.bytes(List.of(1)));
            Disk.publish(blobs.path(hash), 0400, "[2]");
            assertThatThrownBy(() -> blobs.read(hash, int[].class)).isInstanceOf(DamagedContentException.class);
        }
    }

    @Test
    void theCacheAndTheBucketMendEachOther() throws IOException {
        BlobStore blobs = withBucket();
        Hash hash = add(blobs, LARGE);
        damage(blobs.path(hash));
        assertThatThrownBy(() -> read(blobs, hash))
                .isInstanceOfSatisfying(
                        DamagedContentException.class,
                        it -> assertThat(it.worthRetrying()).isTrue());
        assertThat(read(blobs, hash)).isEqualTo(new byte[LARGE]);

        objects.values().forEach(it -> it[0] = 1);
        assertThat(blobs.check(hash)).isEqualTo(Condition.MENDED);
        assertThat(objects.values()).containsExactly(new byte[LARGE]);
        objects.clear();
        assertThat(blobs.check(hash)).isEqualTo(Condition.MENDED);
        assertThat(objects.values()).containsExactly(new byte[LARGE]);
        assertThat(blobs.check(hash)).isEqualTo(Condition.SOUND);
    }

    @Test
    void aDamagedObjectCountsAsAbsentUntilItIsWrittenOver() throws IOException {
        BlobStore blobs = withBucket();
        Hash hash = add(blobs, 10);
        Files.delete(blobs.path(hash));
        objects.values().forEach(it -> it[0] = 1);
        assertThatThrownBy(() -> read(blobs, hash)).hasMessageContaining("is damaged in the file store");

        try (Lease lease = withBucket().lease()) {
            assertThat(lease.has(hash)).isFalse();
            lease.add(new byte[10]);
            assertThat(lease.has(hash)).isTrue();
        }
        assertThat(objects.values()).containsExactly(new byte[10]);
    }

    private static Hash add(BlobStore blobs, int zeros) throws IOException {
        try (Lease lease = blobs.lease()) {
            return lease.add(new byte[zeros]);
        }
    }

    private static byte[] read(BlobStore blobs, Hash hash) throws IOException {
        try (InputStream in = blobs.open(hash)) {
            return in.readAllBytes();
        }
    }

    private static void damage(Path file) throws IOException {
        byte[] content = Files.readAllBytes(file);
        content[0] ^= 1;
        Disk.publish(file, 0400, out -> out.write(content));
    }

    private BlobStore withBucket() throws IOException {
        return new BlobStore(folder, Bucket.open("memory", new MemoryObjects()), DeferredRemovals.ALWAYS);
    }

    private final class MemoryObjects implements ObjectStore {
        @Override
        public List<Listed> list(String start, int most) {
            return objects.entrySet().stream()
                    .filter(it -> it.getKey().startsWith(start))
                    .limit(most)
                    .map(it -> new Listed(it.getKey(), it.getValue().length, Instant.EPOCH, ""))
                    .toList();
        }

        @Override
        public Optional<InputStream> read(String key) {
            return Optional.ofNullable(objects.get(key)).map(ByteArrayInputStream::new);
        }

        @Override
        public void upload(String key, Path file) throws IOException {
            objects.put(key, Files.readAllBytes(file));
        }

        @Override
        public boolean create(String key, String content) {
            return objects.putIfAbsent(key, content.getBytes(UTF_8)) == null;
        }

        @Override
        public void delete(String key) {
            objects.remove(key);
        }

        @Override
        public Secret uploadAddress(String key) {
            throw new AssertionError("the file store uploads by itself");
        }

        @Override
        public void close() {}
    }
}
