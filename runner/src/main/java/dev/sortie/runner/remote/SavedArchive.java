package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.AttemptId;
import dev.sortie.pool.Launch;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.shell.Tar;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;

/** What a node saved before it ended: gzip over tars in a row, of its journal and of each attempt that had ended. */
public final class SavedArchive {
    /** In each attempt's tar, the names that it should hold. */
    static final String LISTING = "packing/listing";

    private static final int MAX_JOURNAL = 256 << 20;

    private final Path file;
    private final Set<String> names = new HashSet<>();
    private List<String> journal = List.of();

    /** Reads it through once, which proves that it is whole. */
    public SavedArchive(Path file) throws IOException {
        this.file = file;
        read(tar -> {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                names.add(entry.getName().replaceAll("/$", ""));
                if (entry.getName().equals(LISTING)) {
                    names.addAll(ResultListing.split(new String(tar.readNBytes(ResultListing.MAX_BYTES), UTF_8)));
                } else if (entry.getName().equals("runner/journal")) {
                    journal = new String(tar.readNBytes(MAX_JOURNAL), UTF_8)
                            .lines()
                            .toList();
                }
            }
        });
    }

    public List<String> journal() {
        return journal;
    }

    /** As {@link Workspaces#collect}. */
    public Map<AttemptId, Workspaces.Collected> collect(
            List<Launch> launches, Function<Launch, Workspaces.Wanted> wanted) throws IOException {
        return ResultDownload.of(this, launches, it -> wanted.apply(it) != Workspaces.Wanted.LOG);
    }

    Set<String> names() {
        return names;
    }

    void read(Tar.Reader reader) throws IOException {
        try (InputStream packed = Files.newInputStream(file);
                var in = new GZIPInputStream(packed, 1 << 16)) {
            Tar.readAll(in, reader);
        }
    }
}
