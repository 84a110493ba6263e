package dev.sortie.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.util.Arrays;
import java.util.Set;

/** Writes a file and leaves holes where it has blocks of zeros, so that the copy of a sparse file is sparse too. */
public final class SparseFile extends OutputStream {
    private static final int BLOCK_BYTES = 4096;
    private static final byte[] ZEROS = new byte[BLOCK_BYTES];

    private final FileChannel channel;
    /** The bytes taken so far. */
    private long length;
    /** Where the file ends on the disk, which is before {@code length} while the last bytes are zeros. */
    private long written;

    private SparseFile(FileChannel channel, long length) {
        this.channel = channel;
        this.length = length;
        this.written = length;
    }

    /** Makes a new file. It has its full length once the stream is flushed or closed. */
    public static OutputStream create(Path file, FileAttribute<?>... attributes) throws IOException {
        return new SparseFile(
                FileChannel.open(file, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), attributes), 0);
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int count) throws IOException {
        long offset = length - from;
        int end = from + count;
        int data = from;
        for (int at = from; at < end; ) {
            int size = Math.min(end - at, BLOCK_BYTES - (int) ((offset + at) % BLOCK_BYTES));
            if (Arrays.equals(bytes, at, at + size, ZEROS, 0, size)) {
                writeAt(offset + data, ByteBuffer.wrap(bytes, data, at - data));
                data = at + size;
            }
            at += size;
        }
        writeAt(offset + data, ByteBuffer.wrap(bytes, data, end - data));
        length += count;
    }

    private void writeAt(long position, ByteBuffer bytes) throws IOException {
        for (long at = position; bytes.hasRemaining(); written = at) {
            at += channel.write(bytes, at);
        }
    }

    @Override
    public void flush() throws IOException {
        if (written < length) {
            writeAt(length - 1, ByteBuffer.allocate(1));
        }
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            flush();
        }
    }
}
