package dev.sortie.runner.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.model.Threads;
import dev.sortie.runner.RunnerLink;
import dev.sortie.runner.shell.Programs;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reaches a runner on this machine through its files and pipes. */
public final class LocalLink implements RunnerLink {
    private static final Duration CALL_LIMIT = Duration.ofSeconds(60);
    private static final int READ_BYTES = 256 * 1024;

    private record SlotFiles(OutputStream orders, RandomAccessFile wake) {}

    private final Path folder;
    private final Map<String, String> environment;
    private final Map<Integer, SlotFiles> slots = new HashMap<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(READ_BYTES);
    private @Nullable FileChannel journal;
    private @Nullable Bell bell;
    private long offset;

    /** The runner gets the given environment, and none of the server's. */
    public LocalLink(Path folder, Map<String, String> environment) {
        this.folder = folder;
        this.environment = environment;
    }

    @Override
    public String connect(Runnable ring) throws IOException {
        close();
        Disk.privateFolder(folder);
        for (String name : FILES) {
            Path file = folder.resolve(name);
            String text = RunnerLink.text(name);
            if (!Files.exists(file) || !Arrays.equals(Files.readAllBytes(file), text.getBytes(UTF_8))) {
                Disk.publish(file, 0, text);
            }
        }
        String slotStates = call("check", List.of());
        journal = FileChannel.open(folder.resolve("journal"), StandardOpenOption.READ, StandardOpenOption.WRITE);
        bell = new Bell(folder.resolve("bell"), ring);
        return slotStates;
    }

    @Override
    public String call(String verb, List<String> arguments) throws IOException {
        var command =
                new ArrayList<>(List.of("bash", folder.resolve("runner.sh").toString(), verb, folder.toString()));
        command.addAll(arguments);
        var program = new ProcessBuilder(command).directory(folder.toFile());
        program.environment().clear();
        program.environment().putAll(environment);
        return Programs.output(program, CALL_LIMIT);
    }

    @Override
    public void send(int slot, String orders) throws IOException {
        SlotFiles files = slots.get(slot);
        if (files == null) {
            Path at = folder.resolve("slots/" + slot);
            // Opening a pipe for both reading and writing never waits for the other end.
            files = new SlotFiles(
                    new FileOutputStream(at.resolve("orders").toFile(), true),
                    new RandomAccessFile(at.resolve("wake").toFile(), "rw"));
            slots.put(slot, files);
        }
        files.orders().write(orders.getBytes(UTF_8));
        files.wake().write('\n');
    }

    @Override
    public void forget(int slot) throws IOException {
        SlotFiles files = slots.remove(slot);
        if (files != null) {
            files.orders().close();
            files.wake().close();
        }
    }

    @Override
    public List<String> readJournal() throws IOException {
        int end = Math.max(0, requireNonNull(journal).read(buffer.clear(), offset));
        // A buffer without any line end can only be the zeros that a power cut leaves; those are passed over.
        boolean full = end == READ_BYTES;
        while (end > 0 && buffer.get(end - 1) != '\n') {
            end--;
        }
        end = full && end == 0 ? READ_BYTES / 2 : end;
        offset += end;
        return new String(buffer.array(), 0, end, ISO_8859_1).lines().toList();
    }

    @Override
    public void rewindJournal() {
        offset = 0;
    }

    @Override
    public void clearJournal() throws IOException {
        close();
        Files.deleteIfExists(folder.resolve("journal"));
    }

    @Override
    public void close() throws IOException {
        for (int slot : List.copyOf(slots.keySet())) {
            forget(slot);
        }
        try (FileChannel openJournal = journal;
                Bell openBell = bell) {
            journal = null;
            bell = null;
        }
    }

    /** Listens on the pipe that slots write to when they run out of orders. */
    private static final class Bell implements Closeable {
        private final RandomAccessFile pipe;
        private final Thread listener;
        private volatile boolean closed;

        Bell(Path file, Runnable ring) throws IOException {
            pipe = new RandomAccessFile(file.toFile(), "rw");
            listener = Threads.named("bell").newThread(() -> {
                byte[] rings = new byte[4096];
                try {
                    while (!closed && pipe.read(rings) >= 0) {
                        ring.run();
                    }
                } catch (IOException e) {
                    LoggerFactory.getLogger(LocalLink.class)
                            .warn("Ends of tasks are now noticed only once a second", e);
                }
            });
            listener.start();
        }

        @Override
        public void close() throws IOException {
            closed = true;
            try (pipe) {
                pipe.write('\n');
                listener.join(1000);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
