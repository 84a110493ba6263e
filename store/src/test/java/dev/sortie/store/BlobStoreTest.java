package dev.sortie.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlobStoreTest {
    @TempDir
    Path folder;

    @Test
    void aSweepKeepsWhatIsNeededOrLeasedEvenIfLeasedMeanwhile() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        var hashes = new ArrayList<Hash>();
        try (BlobStore.Lease lease = blobs.lease()) {
            for (int i = 1; i <= 4; i++) {
                hashes.add(lease.add(new byte[i]));
            }
        }
        try (BlobStore.Lease before = blobs.lease()) {
            before.has(hashes.get(1));
            BlobStore.Swept swept = blobs.sweep(needed -> {
                needed.accept(hashes.get(0));
                try (BlobStore.Lease during = blobs.lease()) {
                    during.has(hashes.get(2));
                }
            });
            assertThat(swept).isEqualTo(new BlobStore.Swept(1, 4));
            assertThat(blobs.size()).isEqualTo(6);
        }
    }
}
