package dev.sortie.server.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;

/** Unpacks a tar or zip archive straight into the store. No name in it is ever used as a path on this machine. */
public final class Archives {
    private static final int MAX_ENTRIES = 1_000_000;
    /** Real data seldom packs a thousand to one, and an archive made to fill a disk does. */
    private static final long MAX_RATIO = 1000;

    private static final long ALWAYS_ALLOWED = 1L << 30;

    private static final int END_MARK = 1024;

    private final Blobs blobs;
    private final Map<String, Tree.Entry> entries = new HashMap<>();
    private long room;

    private Archives(Blobs blobs, long room) {
        this.blobs = blobs;
        this.room = room;
    }

    public static Tree extract(Path archive, Blobs blobs) throws IOException {
        var unpacked = new Archives(blobs, Math.max(ALWAYS_ALLOWED, MAX_RATIO * Files.size(archive)));
        try (var in = new BufferedInputStream(Files.newInputStream(archive), 1 << 16)) {
            String start = peek(in, 3);
            if (start.startsWith("PK")) {
                unpacked.zip(archive);
            } else {
                InputStream plain = start.startsWith("\u001f\u008b")
                        ? new java.util.zip.GZIPInputStream(in, 1 << 16)
                        : start.equals("BZh") ? new BZip2CompressorInputStream(in, true) : in;
                unpacked.tar(new BufferedInputStream(plain, 1 << 16));
            }
        }
        return contained(new Tree(List.copyOf(unpacked.entries.values())));
    }

    /** The same, but a plain tar must have its end mark: one that was cut between two entries shows no other sign. */
    public static Tree extractWhole(Path archive, Blobs blobs) throws IOException {
        try (var in = new BufferedInputStream(Files.newInputStream(archive))) {
            if (peek(in, 262).endsWith("ustar")) {
                in.skipNBytes(Math.max(0, Files.size(archive) - END_MARK));
                if (!Arrays.equals(in.readAllBytes(), new byte[END_MARK])) {
                    throw SortieException.badInput("the archive is cut short");
                }
            }
            return extract(archive, blobs);
        } catch (IOException e) {
            if (e instanceof FileSystemException || Disk.isFull(e)) {
                throw e;
            }
            throw SortieException.badInput("the archive is damaged or cut short (" + e.getMessage() + ")");
        }
    }

    /** Refuses a tree in which a link leads outside, or something lies below a link. */
    public static Tree contained(Tree tree) {
        tree.checkNoFileIsAFolder();
        for (Tree.Entry entry : tree.entries()) {
            String target = entry.link();
            // A ".." after a name could climb out through another link, so it may only come first.
            if (target != null
                    && (target.startsWith("/")
                            || target.replaceFirst("^(\\.\\.?(/+|$))*", "").matches("(?s)(.*/)?\\.\\.(/.*)?")
                            || Path.of(entry.path())
                                    .resolveSibling(target)
                                    .normalize()
                                    .startsWith(".."))) {
                throw SortieException.badInput("its link '" + entry.path() + "' leads outside it, to '" + target + "'");
            }
        }
        return tree;
    }

    private void tar(BufferedInputStream in) throws IOException {
        if (!peek(in, 262).endsWith("ustar")) {
            throw SortieException.badInput("it is not a zip, tar, tar.gz or tar.bz2 archive");
        }
        var tar = new TarArchiveInputStream(in, "UTF-8");
        for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
            String path = path(entry.getName());
            if (entry.isSymbolicLink()) {
                add(Tree.Entry.link(path, entry.getLinkName()));
            } else if (entry.isLink()) {
                Tree.Entry first = entries.get(path(entry.getLinkName()));
                if (first == null) {
                    throw SortieException.badInput("its link '" + path + "' leads to a file that it does not hold");
                }
                add(first.at(path));
            } else if (entry.isDirectory() || !(entry.isCharacterDevice() || entry.isBlockDevice() || entry.isFIFO())) {
                add(path, entry.isDirectory(), entry.getMode(), tar);
            }
        }
    }

    private void zip(Path archive) throws IOException {
        try (ZipFile zip = ZipFile.builder().setPath(archive).get()) {
            for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
                String path = path(entry.getName());
                try (InputStream in = zip.getInputStream(entry)) {
                    if (entry.isUnixSymlink()) {
                        add(Tree.Entry.link(path, new String(in.readNBytes(4096), UTF_8)));
                    } else {
                        add(path, entry.isDirectory(), entry.getUnixMode() == 0 ? 0644 : entry.getUnixMode(), in);
                    }
                }
            }
        }
    }

    private void add(String path, boolean folder, int mode, InputStream content) throws IOException {
        if (folder) {
            add(new Tree.Entry(path, null, 0, 0755));
            return;
        }
        var bounded = org.apache.commons.io.input.BoundedInputStream.builder()
                .setInputStream(content)
                .setMaxCount(room + 1)
                .get();
        Hash hash = blobs.add(bounded);
        room -= bounded.getCount();
        add(new Tree.Entry(path, hash, bounded.getCount(), (mode & 0777) | 0400));
    }

    private void add(Tree.Entry entry) {
        if (room < 0 || entries.size() == MAX_ENTRIES) {
            throw SortieException.badInput(
                    "it unpacks to more than " + MAX_ENTRIES + " files or " + MAX_RATIO + " times its size");
        }
        if (!entry.path().isEmpty()) {
            entries.put(entry.path(), entry);
        }
    }

    private static String path(String name) {
        String path = name.replaceAll("^(\\./+)++|^\\.$|(?<=.)/+$", "");
        if (!path.isEmpty() && !Tree.isInside(path)) {
            throw SortieException.badInput("its entry '" + name + "' leads outside its folder");
        }
        return path;
    }

    private static String peek(BufferedInputStream in, int bytes) throws IOException {
        in.mark(bytes);
        String start = new String(in.readNBytes(bytes), ISO_8859_1);
        in.reset();
        return start;
    }
}
