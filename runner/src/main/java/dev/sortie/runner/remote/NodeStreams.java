package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Disk;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.Shells;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.TimeUnit;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** Streams to and from scripts on a node. On a slow link they are compressed, which on a fast one would cost more than it saves. */
final class NodeStreams {
    /** Gzip at its fastest takes in about this much per second. */
    private static final long SLOW_BYTES_PER_SECOND = 25 << 20;

    private static final int PROBE_BYTES = 4 << 20;
    private static final long PROBED_FROM_BYTES = 4 * PROBE_BYTES;
    private static final long COMPRESSED_FROM_BYTES = 64 << 10;
    private static final long TRUSTED_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final int BUFFER_BYTES = 1 << 16;

    /** What is known of one direction of the link. */
    private final class Direction {
        private final String probe;
        private final int probeInput;
        private boolean slow;
        private long trustedUntil = System.nanoTime();

        Direction(String probe, int probeInput) {
            this.probe = probe;
            this.probeInput = probeInput;
        }

        synchronized boolean worthCompressing(long bytes) throws IOException {
            if (bytes >= PROBED_FROM_BYTES && System.nanoTime() - trustedUntil >= 0) {
                // A busy moment must not pass for a slow link.
                slow = !shells.run("type -P gzip || true").isEmpty();
                for (int tries = 0; tries < 2 && slow; tries++) {
                    slow = probeNanos() > PROBE_BYTES * 1e9 / SLOW_BYTES_PER_SECOND;
                }
                trustedUntil = System.nanoTime() + TRUSTED_NANOS;
            }
            return slow && bytes >= COMPRESSED_FROM_BYTES;
        }

        /** Zeros also tell of a connection that compresses by itself. */
        private long probeNanos() throws IOException {
            Session session = shells.borrow();
            long began = System.nanoTime();
            session.stream(probe, out -> out.write(new byte[probeInput]), in -> {});
            return System.nanoTime() - began;
        }
    }

    /** Passes over stretches that don't compress, so that they travel as fast as the link lets them. */
    private static final class Compressor extends GZIPOutputStream {
        private static final long SAMPLE_BYTES = 1 << 20;
        private static final long PASSED_OVER_BYTES = 16 << 20;

        private boolean compressing = true;
        private long readBefore;
        private long writtenBefore;

        Compressor(OutputStream out) throws IOException {
            super(out, BUFFER_BYTES);
            def.setLevel(Deflater.BEST_SPEED);
        }

        @Override
        public synchronized void write(byte[] bytes, int from, int count) throws IOException {
            super.write(bytes, from, count);
            long read = def.getBytesRead() - readBefore;
            if (read >= (compressing ? SAMPLE_BYTES : PASSED_OVER_BYTES)) {
                compressing = !compressing || def.getBytesWritten() - writtenBefore < read * 0.9;
                def.setLevel(compressing ? Deflater.BEST_SPEED : Deflater.NO_COMPRESSION);
                readBefore = def.getBytesRead();
                writtenBefore = def.getBytesWritten();
            }
        }
    }

    private final Shells shells;
    private final Direction up = new Direction("cat >/dev/null", PROBE_BYTES);
    private final Direction down = new Direction("head -c " + PROBE_BYTES + " /dev/zero", 0);

    NodeStreams(Shells shells) {
        this.shells = shells;
    }

    /** Feeds a script about so many bytes, and returns what it printed. */
    String send(String script, long bytes, Disk.Content content) throws IOException {
        var said = new ByteArrayOutputStream();
        if (up.worthCompressing(bytes)) {
            shells.stream(
                    "gzip -dc | (\n" + script + "\n)",
                    out -> {
                        try (var compressor = new Compressor(out)) {
                            content.writeTo(compressor);
                        }
                    },
                    in -> in.transferTo(said));
        } else {
            shells.stream(script, content, in -> in.transferTo(said));
        }
        return said.toString(UTF_8);
    }

    boolean worthCompressingDownload(long bytes) throws IOException {
        return down.worthCompressing(bytes);
    }

    /** A script that prints what another does, compressed if that is asked for. */
    static String printing(String script, boolean compressed) {
        return compressed ? "set -o pipefail\n(\nset +o pipefail\n" + script + "\n) | gzip -1" : script;
    }

    /** Reads what such a script prints. */
    static InputStream reading(InputStream printed, boolean compressed) throws IOException {
        return compressed ? new GZIPInputStream(printed, BUFFER_BYTES) : printed;
    }
}
