package dev.sortie.client;

import dev.sortie.files.CheckedStream;
import dev.sortie.files.delivery.StoredFiles;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.model.api.SmallFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Downloads files whose order is known. A request costs more than a small file does, so the first use of one also fetches
 * those that follow it. Any other file, and one that its batch lacks, is downloaded by itself.
 */
final class BatchedDownloads implements StoredFiles {
    /** Enough for the threads of a delivery, which take the files in about their order. */
    private static final int BATCHES_KEPT = 8;

    private final Function<List<Hash>, SmallFiles> together;
    private final StoredFiles alone;
    private final Map<Hash, Batch> batches = new HashMap<>();
    private final Deque<Batch> kept = new ArrayDeque<>();

    BatchedDownloads(Stream<Tree.Entry> expected, Function<List<Hash>, SmallFiles> together, StoredFiles alone) {
        this.together = together;
        this.alone = alone;
        var batch = new Batch();
        for (Tree.Entry entry :
                expected.filter(it -> it.size() <= SmallFiles.MOST_BYTES).toList()) {
            if (batch.hashes.size() == SmallFiles.MOST_FILES) {
                batch = new Batch();
            }
            if (entry.hash() != null && batches.putIfAbsent(entry.hash(), batch) == null) {
                batch.hashes.add(entry.hash());
            }
        }
    }

    @Override
    public InputStream open(Hash hash) throws IOException {
        Batch batch = batches.get(hash);
        byte[] content = batch == null ? null : batch.content(hash);
        return content == null ? alone.open(hash) : CheckedStream.of(hash, new ByteArrayInputStream(content));
    }

    /** Content that many files share keeps its batch from being dropped. */
    private synchronized void used(Batch batch) {
        kept.remove(batch);
        kept.addLast(batch);
        if (kept.size() > BATCHES_KEPT) {
            kept.removeFirst().contents = Map.of();
        }
    }

    private final class Batch {
        final List<Hash> hashes = new ArrayList<>();

        /** Empty once it has been dropped: a batch is fetched only once, so that no order of use costs more than twice the bytes. */
        volatile @Nullable Map<Hash, byte[]> contents;

        synchronized byte @Nullable [] content(Hash hash) {
            Map<Hash, byte[]> known = contents;
            if (known == null) {
                known = together.apply(hashes).files().stream()
                        .collect(Collectors.toMap(SmallFiles.Content::hash, SmallFiles.Content::bytes));
                contents = known;
            }
            if (!known.isEmpty()) {
                used(this);
            }
            return known.get(hash);
        }
    }
}
