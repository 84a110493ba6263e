package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.DamagedContentException;
import dev.sortie.files.delivery.StoredFiles;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.model.api.SmallFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatchedDownloadsTest {
    private final Map<Hash, byte[]> stored = new LinkedHashMap<>();
    private final List<Tree.Entry> entries = new ArrayList<>();
    private final List<Hash> askedAlone = new ArrayList<>();
    private final Set<Hash> leftOut = new HashSet<>();
    private int batches;

    @Test
    void smallFilesComeInBatchesAndOthersAlone() throws IOException {
        for (int i = 0; i < 1000; i++) {
            add("file " + i);
            add("shared");
        }
        Hash large = add("x".repeat(SmallFiles.MOST_BYTES + 1));
        Hash refused = add("left out");
        leftOut.add(refused);

        readAll(downloads(), entries);

        assertThat(batches).isEqualTo(16);
        assertThat(askedAlone).containsExactly(large, refused);
    }

    @Test
    void inAnyOrderEachBatchIsFetchedOnce() throws IOException {
        IntStream.range(0, 20 * SmallFiles.MOST_FILES).forEach(i -> add("file " + i));
        StoredFiles files = downloads();
        Collections.shuffle(entries, new Random(1));

        readAll(files, entries);

        assertThat(batches).isEqualTo(20);
    }

    @Test
    void wrongContentIsNotPassedOn() {
        Hash hash = add("right");
        stored.put(hash, "wrong".getBytes(UTF_8));

        assertThatThrownBy(() -> downloads().open(hash).readAllBytes()).isInstanceOf(DamagedContentException.class);
    }

    private Hash add(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        Hash hash = Hash.of(bytes);
        stored.put(hash, bytes);
        entries.add(new Tree.Entry("f" + entries.size(), hash, bytes.length, 0644));
        return hash;
    }

    private StoredFiles downloads() {
        return new BatchedDownloads(
                entries.stream(),
                hashes -> {
                    batches++;
                    return new SmallFiles(hashes.stream()
                            .filter(it -> !leftOut.contains(it))
                            .map(it -> new SmallFiles.Content(it, stored.get(it)))
                            .toList());
                },
                hash -> {
                    askedAlone.add(hash);
                    return new ByteArrayInputStream(stored.get(hash));
                });
    }

    private void readAll(StoredFiles files, List<Tree.Entry> order) throws IOException {
        for (Tree.Entry entry : order) {
            assertThat(files.open(entry.hash()).readAllBytes()).isEqualTo(stored.get(entry.hash()));
        }
    }
}
