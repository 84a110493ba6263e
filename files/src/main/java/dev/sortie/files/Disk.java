package dev.sortie.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Small file operations, done so that a crash leaves either the old state or the new. */
public final class Disk {
    private static final int BUFFER_BYTES = 64 * 1024;
    private static final ThreadLocal<byte[]> BUFFER = ThreadLocal.withInitial(() -> new byte[BUFFER_BYTES]);

    /** Writes a file's content. */
    public interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    private Disk() {}

    /** Makes a folder that only its owner may enter, with any missing parents. */
    public static Path privateFolder(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder);
            setMode(folder, 0700);
        }
        return folder;
    }

    /** Makes a folder with any missing parents, at the cost of one look when it exists. */
    public static Path folder(Path folder) throws IOException {
        return Files.isDirectory(folder) ? folder : Files.createDirectories(folder);
    }

    public static Path parent(Path path) {
        return requireNonNull(path.toAbsolutePath().getParent());
    }

    /** A name beside a file that no other writer uses. */
    public static Path temporaryBeside(Path file) {
        return file.resolveSibling(
                ".sortie-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".tmp");
    }

    /** Replaces a file whole. A mode of 0 leaves the permissions to the umask. */
    public static void publish(Path file, int mode, Content content) throws IOException {
        Path temporary = temporaryBeside(file);
        try {
            try (var channel = FileChannel.open(temporary, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
                if (mode != 0) {
                    setMode(temporary, mode);
                }
                content.writeTo(Channels.newOutputStream(channel));
                channel.force(false);
            }
            Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | RuntimeException e) {
            Files.deleteIfExists(temporary);
            throw e;
        }
    }

    public static void publish(Path file, int mode, String text) throws IOException {
        publish(file, mode, out -> out.write(text.getBytes(UTF_8)));
    }

    /** Flushes a file, or a folder's list of names, to the disk. */
    public static void sync(Path path) throws IOException {
        try (var channel = FileChannel.open(path, StandardOpenOption.READ)) {
            channel.force(true);
        } catch (IOException e) {
            // Some network file systems refuse this for folders, whose changes they write at once.
            if (!Files.isDirectory(path)) {
                throw e;
            }
        }
    }

    public static void setMode(Path path, int mode) throws IOException {
        var permissions = EnumSet.noneOf(PosixFilePermission.class);
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((mode & (0400 >> permission.ordinal())) != 0) {
                permissions.add(permission);
            }
        }
        Files.setPosixFilePermissions(path, permissions);
    }

    public static Hash hash(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return copy(in, OutputStream.nullOutputStream(), Long.MAX_VALUE);
        }
    }

    /** Copies up to {@code limit} bytes and returns their hash. */
    public static Hash copy(InputStream in, OutputStream out, long limit) throws IOException {
        MessageDigest digest = Hash.digest();
        transfer(in, new DigestOutputStream(out, digest), limit);
        return Hash.finish(digest);
    }

    /** Copies up to {@code limit} bytes and returns how many there were. */
    public static long transfer(InputStream in, OutputStream out, long limit) throws IOException {
        byte[] buffer = BUFFER.get();
        long left = limit;
        while (left > 0) {
            int read = in.read(buffer, 0, (int) Math.min(buffer.length, left));
            if (read < 0) {
                break;
            }
            out.write(buffer, 0, read);
            left -= read;
        }
        return limit - left;
    }

    /** The entries of a folder in the order of their names; none if there is no such folder. */
    public static List<Path> list(Path folder) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            var sorted = new ArrayList<Path>();
            entries.forEach(sorted::add);
            sorted.sort(null);
            return sorted;
        } catch (DirectoryIteratorException e) {
            throw requireNonNull(e.getCause());
        } catch (NoSuchFileException | NotDirectoryException e) {
            return List.of();
        }
    }

    /** Removes a file or folder, read-only folders included. Links are removed, never followed. */
    public static void delete(Path path) throws IOException {
        new TreeRemover(path).removeAny(path);
    }

    /** The same, and quicker if it is a folder with something in it. */
    public static void deleteFolder(Path path) throws IOException {
        new TreeRemover(path).remove(path);
    }

    public static boolean isFull(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String message = String.valueOf(cause.getMessage());
            if (message.contains("No space left")
                    || message.contains("quota exceeded")
                    || message.contains("SQLITE_FULL")) {
                return true;
            }
        }
        return false;
    }

    /** A failure's path and cause in plain words. {@code where} stands in when the failure names no path. */
    public static String describe(Throwable failure, Object where) {
        Throwable cause =
                failure instanceof UncheckedIOException unchecked ? requireNonNull(unchecked.getCause()) : failure;
        if (isFull(cause)) {
            return "the disk that holds " + where + " is full";
        }
        if (cause instanceof DamagedContentException damage) {
            return damage.getMessage();
        }
        if (cause instanceof FileSystemException file) {
            String reason = cause instanceof NoSuchFileException
                    ? "no such file or folder"
                    : cause instanceof AccessDeniedException
                            ? "permission denied"
                            : cause instanceof FileAlreadyExistsException
                                    ? "a file is in the way"
                                    : requireNonNullElse(file.getReason(), "can't be used");
            return requireNonNullElse(file.getFile(), where) + ": " + reason;
        }
        return where + ": " + cause.getMessage();
    }
}
