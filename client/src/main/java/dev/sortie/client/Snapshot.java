package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Plan;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A plan with its files hashed, and where to read each of them when the server asks. */
public final class Snapshot {
    private final Plan plan;
    private final Map<Hash, Path> files;
    private final Map<Hash, byte[]> lists;

    public Snapshot(Plan plan, Map<Hash, Path> files, Map<Hash, byte[]> lists) {
        this.plan = plan;
        this.files = files;
        this.lists = lists;
    }

    public Plan plan() {
        return plan;
    }

    List<Hash> hashes() {
        return Stream.concat(files.keySet().stream(), lists.keySet().stream())
                .distinct()
                .toList();
    }

    List<Hash> listHashes() {
        return List.copyOf(lists.keySet());
    }

    long size(Hash hash) {
        byte[] list = lists.get(hash);
        return list != null
                ? list.length
                : requireNonNull(files.get(hash)).toFile().length();
    }

    /** Writes one file as the upload route takes it. */
    void send(Hash hash, OutputStream out) throws IOException {
        byte[] list = lists.get(hash);
        Path file = files.get(hash);
        long size;
        InputStream content;
        try {
            size = list != null ? list.length : Files.size(requireNonNull(file));
            content = list != null ? new ByteArrayInputStream(list) : Files.newInputStream(requireNonNull(file));
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, String.valueOf(file)));
        }
        try (content) {
            out.write((hash + " " + size + "\n").getBytes(UTF_8));
            if (!Disk.copy(content, out, size).equals(hash)) {
                throw SortieException.badInput(
                        file
                                + " changed while the run was being submitted; submit it again, or list the file in .sortieignore");
            }
        }
    }
}
