package dev.sortie.files.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Hashed files and lists of files, with where to read each when the server asks. */
public record Parcel(Map<Hash, Walker.Found> files, Map<Hash, byte[]> lists) {
    public List<Hash> hashes() {
        return Stream.concat(files.keySet().stream(), lists.keySet().stream())
                .distinct()
                .toList();
    }

    public long size(Hash hash) {
        byte[] list = lists.get(hash);
        return list != null
                ? list.length
                : requireNonNull(files.get(hash)).stat().size();
    }

    public InputStream open(Hash hash) throws IOException {
        byte[] list = lists.get(hash);
        return list != null
                ? new ByteArrayInputStream(list)
                : Files.newInputStream(requireNonNull(files.get(hash)).file());
    }

    /** Writes one file from an offset on, as the upload route takes it. */
    public void send(Hash hash, long offset, OutputStream out) throws IOException {
        Path file = files.containsKey(hash) ? files.get(hash).file() : null;
        long size = size(hash);
        InputStream content;
        try {
            content = open(hash);
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, String.valueOf(file)));
        }
        try (content) {
            out.write((hash + " " + size + (offset == 0 ? "" : " " + offset) + "\n").getBytes(UTF_8));
            content.skipNBytes(offset);
            // The server checks the hash. This check is only for the sake of naming the file.
            if (Disk.transfer(content, out, size - offset) < size - offset
                    || (file != null && hasChanged(hash, file))) {
                throw SortieException.badInput(file
                        + " changed while it was being sent; run the command again, or list the file in .sortieignore");
            }
        }
    }

    private boolean hasChanged(Hash hash, Path file) throws IOException {
        return !requireNonNull(files.get(hash)).stat().isStillTrueOf(file)
                && !Disk.hash(file).equals(hash);
    }
}
