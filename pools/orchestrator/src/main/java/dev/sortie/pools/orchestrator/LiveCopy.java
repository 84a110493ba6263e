package dev.sortie.pools.orchestrator;

import dev.sortie.files.Disk;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The server's copy of a running attempt's log or metrics, fed from an offset. What it already has is passed over. */
public final class LiveCopy extends OutputStream {
    private final Path file;
    private long offset;
    private boolean closed;

    public LiveCopy(Path file, long offset) {
        this.file = file;
        this.offset = offset;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int from, int length) throws IOException {
        long known = file.toFile().length() - offset;
        offset += length;
        if (!closed && known >= 0 && known < length) {
            Disk.folder(Disk.parent(file));
            try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                out.write(bytes, from + (int) known, length - (int) known);
            }
        }
    }

    /** Nothing is written after this, so the finished file can take the copy's place. */
    @Override
    public synchronized void close() {
        closed = true;
    }
}
