package dev.sortie.store.content;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlobStoreTest {
    @TempDir
    Path folder;

    @Test
    void smallFilesThatAPowerCutDamagedAreMendedAtTheStartButSweptOnesStayGone() throws IOException {
        Path root = folder.resolve("store");
        var blobs = new BlobStore(root);
        var hashes = new ArrayList<Hash>();
        try (Lease lease = blobs.lease()) {
            for (int i = 0; i < 600; i++) {
                hashes.add(lease.addSoon(new byte[i]));
            }
            lease.flush();
        }
        Files.delete(blobs.path(hashes.get(3)));
        Files.delete(blobs.path(hashes.get(599)));
        Files.createFile(blobs.path(hashes.get(599)));
        byte[] bundle = Files.readAllBytes(Disk.list(root.resolve("recent")).get(0));
        Files.write(root.resolve("recent/cut-short"), Arrays.copyOf(bundle, bundle.length - 1));
        Files.write(root.resolve("recent/zeros"), new byte[500]);

        var restarted = new BlobStore(root);
        for (int i = 0; i < hashes.size(); i++) {
            assertThat(restarted.path(hashes.get(i))).hasBinaryContent(new byte[i]);
        }
        restarted.sweep(needed -> needed.accept(hashes.get(5)));
        assertThat(root.resolve("recent")).isEmptyDirectory();
        assertThat(new BlobStore(root).size()).isEqualTo(5);
    }

    @Test
    void contentCountsAsStoredOnlyOnceItsFlushHasWorked() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        byte[] content = {1};
        Hash hash = Hash.of(content);
        Path inTheWay = Files.createFile(Disk.parent(blobs.path(hash)));
        try (Lease lease = blobs.lease()) {
            assertThat(lease.has(hash)).isFalse();
            lease.addSoon(content);
            assertThat(lease.has(hash)).isFalse();
            assertThatThrownBy(lease::flush).isInstanceOf(IOException.class);
            assertThat(lease.has(hash)).isFalse();
            Files.delete(inTheWay);
            lease.flush();
            assertThat(lease.has(hash)).isTrue();
            assertThat(blobs.path(hash)).hasBinaryContent(content);
        }
    }

    @Test
    void aSweepKeepsWhatIsNeededOrLeasedEvenIfLeasedMeanwhile() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        var hashes = new ArrayList<Hash>();
        try (Lease lease = blobs.lease()) {
            for (int i = 1; i <= 4; i++) {
                hashes.add(lease.add(new byte[i]));
            }
        }
        try (Lease before = blobs.lease()) {
            before.has(hashes.get(1));
            BlobStore.Swept swept = blobs.sweep(needed -> {
                needed.accept(hashes.get(0));
                try (Lease during = blobs.lease()) {
                    during.has(hashes.get(2));
                }
            });
            assertThat(swept).isEqualTo(new BlobStore.Swept(1, 4));
            assertThat(blobs.size()).isEqualTo(6);
        }
    }
}
