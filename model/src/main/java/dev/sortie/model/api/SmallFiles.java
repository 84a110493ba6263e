package dev.sortie.model.api;

import dev.sortie.model.Hash;
import java.util.List;

/** Stored files that were asked for together. One that is large, damaged, absent or not the caller's is left out. */
public record SmallFiles(List<Content> files) {
    /** So many hashes fit into an address that proxies accept. */
    public static final int MOST_FILES = 64;

    public static final int MOST_BYTES = 64 << 10;

    @SuppressWarnings("ArrayRecordComponent") // It is written out once and never compared.
    public record Content(Hash hash, byte[] bytes) {}

    public SmallFiles {
        files = List.copyOf(files);
    }
}
