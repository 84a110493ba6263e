package dev.sortie.runner.shell;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/** Writes a tar stream that GNU, BSD and BusyBox tar read alike, whatever their locale, and reads their entries. */
public final class Tar {
    /** Reads one archive to its end. */
    public interface Reader {
        void read(TarArchiveInputStream tar) throws IOException;
    }

    /** A node's clock may be behind, and a later write there must still give a later time. */
    public static final Duration BACKDATED = Duration.ofHours(1);

    private static final int RECORD = TarConstants.DEFAULT_RCDSIZE;

    private final TarArchiveOutputStream out;
    private final Map<String, FileTime> times = new HashMap<>();
    private final Instant usualTime = Instant.now().minus(BACKDATED).truncatedTo(ChronoUnit.SECONDS);

    public Tar(OutputStream stream) {
        out = new TarArchiveOutputStream(stream, "UTF-8");
        out.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
        out.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
    }

    public void file(String path, int mode, long size, Disk.Content content) throws IOException {
        TarArchiveEntry entry = entry(path, TarConstants.LF_NORMAL, mode);
        entry.setSize(size);
        out.putArchiveEntry(entry);
        content.writeTo(out);
        out.closeArchiveEntry();
    }

    /** The modification time of its entries. */
    public Instant usualTime() {
        return usualTime;
    }

    /** Gives an entry that is yet to be written another modification time. */
    public void setTime(String path, Instant modified) {
        times.put(path, FileTime.from(modified));
    }

    public void hardLink(String path, String target, int mode) throws IOException {
        empty(path, TarConstants.LF_LINK, mode, target);
    }

    /**
     * An entry of a tree, under a folder. Damaged content ends the stream inside the entry, which no tar takes for whole.
     * The failure is a {@link DamagedContentException} if a new stream could work, and else has one as its cause.
     */
    public void add(String folder, Tree.Entry entry, Blobs blobs) throws IOException {
        String path = Tree.join(folder, entry.path());
        Hash hash = entry.hash();
        if (hash != null) {
            file(path, entry.mode(), entry.size(), to -> {
                try (InputStream in = blobs.open(hash, entry.size())) {
                    in.transferTo(to);
                } catch (DamagedContentException e) {
                    if (e.worthRetrying()) {
                        throw e;
                    }
                    throw e.about("'" + entry.path() + "'");
                }
            });
        } else if (entry.link() != null) {
            empty(path, TarConstants.LF_SYMLINK, 0777, entry.link());
        } else {
            empty(path + "/", TarConstants.LF_DIR, entry.mode() | 0700, "");
        }
    }

    /** Reads archives that follow one another, however each is padded. */
    public static void readAll(InputStream archives, Reader reader) throws IOException {
        var in = new PushbackInputStream(new BufferedInputStream(archives, 1 << 16), RECORD);
        for (byte[] record = in.readNBytes(RECORD); record.length == RECORD; record = in.readNBytes(RECORD)) {
            if (record[0] != 0) {
                in.unread(record);
                reader.read(new TarArchiveInputStream(in, RECORD, "UTF-8"));
            }
        }
    }

    /** Stores what a stream's entry holds, under a path, once the blobs are flushed. Null for a hard link to a name that is not among the earlier ones. */
    public static Tree.@Nullable Entry read(
            TarArchiveEntry entry, InputStream content, String path, Map<String, Tree.Entry> earlier, Blobs blobs)
            throws IOException {
        if (entry.isLink()) {
            Tree.Entry first = earlier.get(entry.getLinkName());
            return first == null ? null : first.at(path);
        }
        if (entry.isSymbolicLink()) {
            return Tree.Entry.link(path, entry.getLinkName());
        }
        int mode = entry.getMode() & 0777;
        return entry.isDirectory()
                ? new Tree.Entry(path, null, 0, mode)
                : new Tree.Entry(path, blobs.addSoon(content, entry.getRealSize()), entry.getRealSize(), mode);
    }

    public void finish() throws IOException {
        out.finish();
        out.flush();
    }

    private void empty(String path, byte type, int mode, String target) throws IOException {
        TarArchiveEntry entry = entry(path, type, mode);
        entry.setLinkName(target);
        out.putArchiveEntry(entry);
        out.closeArchiveEntry();
    }

    private TarArchiveEntry entry(String path, byte type, int mode) {
        var entry = new TarArchiveEntry(path, type);
        entry.setMode(mode);
        entry.setLastModifiedTime(requireNonNullElse(times.remove(path), FileTime.from(usualTime)));
        return entry;
    }
}
