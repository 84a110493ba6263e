package dev.sortie.cloud.kubernetes;

import dev.sortie.cloud.service.Wrapper;
import dev.sortie.files.Text;
import dev.sortie.model.Threads;
import io.fabric8.kubernetes.client.dsl.ContainerResource;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One verb of the wrapper, run in a pod's second container. A connection that goes quiet or is cut is a failure. */
final class Exec implements AutoCloseable {
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(5);
    private static final int LONGEST_COMPLAINT = 1000;

    private final Cluster cluster;
    private final BlockingQueue<byte[]> output = new ArrayBlockingQueue<>(64);
    private final ByteArrayOutputStream complaint = new ByteArrayOutputStream();
    private final ExecWatch watch;
    private volatile boolean closed;

    Exec(Cluster cluster, String pod, Object... arguments) {
        this.cluster = cluster;
        watch = container(cluster, pod)
                .redirectingInput()
                .writingOutput(sink(this::queue))
                .writingError(sink(
                        it -> complaint.write(it, 0, Math.min(it.length, LONGEST_COMPLAINT - complaint.size()))))
                .exec(Wrapper.command(arguments).toArray(String[]::new));
    }

    static ContainerResource container(Cluster cluster, String pod) {
        return cluster.client.pods().withName(pod).inContainer(Manifest.FILES);
    }

    OutputStream input() {
        return watch.getInput();
    }

    InputStream output() {
        return new InputStream() {
            private ByteArrayInputStream piece = new ByteArrayInputStream(new byte[0]);

            @Override
            public int read() throws IOException {
                return refill() ? piece.read() : -1;
            }

            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                return refill() ? piece.read(bytes, from, length) : -1;
            }

            private boolean refill() throws IOException {
                while (piece.available() == 0) {
                    Optional<byte[]> next = next();
                    if (next.isEmpty()) {
                        return false;
                    }
                    piece = new ByteArrayInputStream(next.get());
                }
                return true;
            }
        };
    }

    boolean ended() {
        return watch.exitCode().isDone();
    }

    /** Waits for the end. */
    int exitCode() throws IOException {
        output().transferTo(OutputStream.nullOutputStream());
        Integer code = Threads.result(watch.exitCode());
        if (code == null || code < 0) {
            throw new IOException("the connection to its pod was cut");
        }
        return code;
    }

    String complaint() {
        return Text.lenient(complaint.toByteArray()).lines().findFirst().orElse("");
    }

    @Override
    public void close() {
        closed = true;
        watch.close();
    }

    private Optional<byte[]> next() throws IOException {
        long since = System.nanoTime();
        try {
            while (!cluster.closed() && System.nanoTime() - since < QUIET_NANOS) {
                boolean ended = ended();
                byte[] piece = output.poll(ended ? 0 : 20, TimeUnit.MILLISECONDS);
                if (piece != null || ended) {
                    return Optional.ofNullable(piece);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new IOException("its pod stopped answering");
    }

    /** Waiting here holds the sender back. */
    private void queue(byte[] piece) {
        try {
            boolean taken = false;
            while (!taken && !closed) {
                taken = output.offer(piece, 1, TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static OutputStream sink(Consumer<byte[]> to) {
        return new OutputStream() {
            @Override
            public void write(int value) {
                to.accept(new byte[] {(byte) value});
            }

            @Override
            public void write(byte[] bytes, int from, int length) {
                to.accept(Arrays.copyOfRange(bytes, from, from + length));
            }
        };
    }
}
