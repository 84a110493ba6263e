package dev.sortie.files.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Text;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the paths in a git index, whose format {@code gitformat-index(5)} gives. JGit's reader refuses split and sparse indexes
 * and SHA-256 repositories, and git itself may be missing, or run programs that the repository's config names.
 */
final class GitIndex {
    private static final int SIGNATURE = 0x44495243;
    /** The extension by which an index builds on a shared one. */
    private static final int LINK = 0x6c696e6b;

    private static final int STAT_BYTES = 40;
    private static final int EXTENDED_FLAG = 0x4000;
    private static final Pattern GIT_DIR = Pattern.compile("gitdir: (\\P{Cntrl}+)");
    private static final Pattern SHA_256 = Pattern.compile("(?im)^\\s*objectformat\\s*=\\s*sha256");

    private final ByteBuffer in;
    private final int hashBytes;

    private GitIndex(Path file, int hashBytes) throws IOException {
        in = ByteBuffer.wrap(Files.readAllBytes(file));
        this.hashBytes = hashBytes;
    }

    /** The paths that a working tree tracks, in no order. There are none if it has no index that this user may read. */
    static List<String> paths(Path workingTree) throws IOException {
        Path git = workingTree.resolve(".git");
        // In a linked worktree or a submodule, .git is a file that says where the folder is.
        Matcher elsewhere = GIT_DIR.matcher(isReadableFile(git) ? Text.lenient(Files.readAllBytes(git)) : "");
        if (elsewhere.lookingAt()) {
            git = workingTree.resolve(elsewhere.group(1));
        }
        Path file = git.resolve("index");
        if (!isReadableFile(file)) {
            return List.of();
        }
        try {
            return new GitIndex(file, hashBytes(git)).withShared(git);
        } catch (BufferUnderflowException | IndexOutOfBoundsException | IllegalArgumentException e) {
            throw SortieException.badInput(file + " is damaged, so the files that git tracks are not known;"
                    + " repair it, or list what the tasks need under 'files'");
        }
    }

    private static boolean isReadableFile(Path file) {
        return Files.isRegularFile(file) && Files.isReadable(file);
    }

    private static int hashBytes(Path git) throws IOException {
        Path common = git.resolve("commondir");
        Path config =
                (isReadableFile(common) ? git.resolve(Files.readString(common).strip()) : git).resolve("config");
        return isReadableFile(config)
                        && SHA_256.matcher(Files.readString(config, ISO_8859_1)).find()
                ? 32
                : 20;
    }

    private List<String> withShared(Path git) throws IOException {
        List<String> paths = entries();
        while (in.remaining() > hashBytes) {
            int extension = in.getInt();
            int size = in.getInt();
            require(size >= 0);
            int end = in.position() + size;
            if (extension == LINK) {
                addShared(git, size > hashBytes, paths);
            }
            in.position(end);
        }
        // An entry that replaces one of the shared index has no name of its own.
        paths.removeIf(String::isEmpty);
        return paths;
    }

    private void addShared(Path git, boolean hasDeletions, List<String> paths) throws IOException {
        var hash = new byte[hashBytes];
        in.get(hash);
        if (Arrays.equals(hash, new byte[hashBytes])) {
            return;
        }
        Path file = git.resolve("sharedindex." + HexFormat.of().formatHex(hash));
        require(isReadableFile(file));
        List<String> shared = new GitIndex(file, hashBytes).entries();
        BitSet deleted = hasDeletions ? bitmap(shared.size()) : new BitSet();
        for (int i = deleted.nextClearBit(0); i < shared.size(); i = deleted.nextClearBit(i + 1)) {
            paths.add(shared.get(i));
        }
    }

    private List<String> entries() {
        require(in.getInt() == SIGNATURE);
        int version = in.getInt();
        require(version >= 2 && version <= 4);
        var paths = new ArrayList<String>();
        var name = new byte[0];
        for (int left = in.getInt(); left > 0; left--) {
            int start = in.position();
            in.position(start + STAT_BYTES + hashBytes);
            if ((in.getShort() & EXTENDED_FLAG) != 0) {
                in.getShort();
            }
            // Version 4 says how much to cut from the end of the name before, and gives only what follows.
            int kept = version == 4 ? name.length - varint() : 0;
            require(kept >= 0);
            int length = 0;
            while (in.get(in.position() + length) != 0) {
                length++;
            }
            name = Arrays.copyOf(name, kept + length);
            in.get(name, kept, length);
            in.position(version == 4 ? in.position() + 1 : start + ((in.position() - start + 8) & ~7));
            paths.add(new String(name, UTF_8));
        }
        return paths;
    }

    private int varint() {
        int value = -1;
        int next;
        do {
            next = in.get();
            value = ((value + 1) << 7) | (next & 0x7f);
        } while (next < 0);
        require(value >= 0);
        return value;
    }

    /** An EWAH bitmap: each marker word gives a run of words whose bits are all the same, and how many plain words follow. */
    private BitSet bitmap(int mostBits) {
        var words = new long[mostBits / Long.SIZE + 1];
        in.getInt();
        int filled = 0;
        for (int left = in.getInt(); left > 0; left--) {
            long marker = in.getLong();
            int run = (int) (marker >>> 1);
            Arrays.fill(words, filled, filled + run, -(marker & 1));
            filled += run;
            for (long plain = marker >>> 33; plain > 0; plain--, left--) {
                words[filled++] = in.getLong();
            }
        }
        return BitSet.valueOf(words);
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException("not a git index");
        }
    }
}
