package dev.sortie.server.loop;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.Quantities;
import dev.sortie.model.config.Config;
import dev.sortie.store.Store;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/** Tells when the server has no room to take more in. */
public record DiskSpaceGuard(Home home, Store store, Supplier<Config> config) {
    /** Below this much free space nothing new starts, which leaves room to record what is running. */
    private static final long RESERVE_BYTES = 32L << 20;

    static Optional<String> lowOnSpace(Path folder) {
        File file = folder.toFile();
        return file.getTotalSpace() > 0 && file.getUsableSpace() < RESERVE_BYTES
                ? Optional.of("the disk that holds " + folder + " is full (under "
                        + Quantities.formatBytes(RESERVE_BYTES) + " free); make room, for example with 'sortie gc'")
                : Optional.empty();
    }

    /** Why the store can take no more, if so. */
    public Optional<String> storeFull() {
        long limit = config.get().store().limit();
        try {
            if (limit > 0 && store.blobs().size() > limit) {
                return Optional.of("the file store " + store.blobs().root() + " is over its limit of "
                        + Quantities.formatBytes(limit) + "; use 'sortie rm' and 'sortie gc', or raise 'store.limit'");
            }
        } catch (IOException e) {
            return Optional.of(Disk.describe(e, store.blobs().root()));
        } catch (Outage e) {
            return Optional.of(e.getMessage());
        }
        return lowOnSpace(home.root())
                .or(() -> lowOnSpace(store.blobs().root()))
                .or(store.blobs()::problem);
    }
}
