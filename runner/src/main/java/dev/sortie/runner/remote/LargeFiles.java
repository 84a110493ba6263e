package dev.sortie.runner.remote;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Blobs;
import dev.sortie.files.DamagedContentException;
import dev.sortie.model.Backoff;
import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.runner.staging.WorkspaceContents;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Moves large files to and from a node one by one, so that a transfer which is cut goes on from where it was. */
record LargeFiles(NodeFolder site, NodeTransfer progress) {
    /** From this size on, a session of its own costs a file little. */
    static final long FROM_BYTES = 16 << 20;

    static final DateTimeFormatter TOUCH_TIME =
            DateTimeFormatter.ofPattern("uuuuMMddHHmm.ss").withZone(ZoneOffset.UTC);

    private static final Duration LONGEST_OUTAGE = Duration.ofMinutes(10);
    private static final Backoff BACKOFF = new Backoff(200, 5000);

    static boolean isLarge(Tree.Entry file) {
        return file.size() >= FROM_BYTES;
    }

    /** What arrives stays on the node if the connection is lost, for the next call. The target appears only when it is whole. */
    void send(Tree.Entry file, Blobs blobs, String target, int mode, Instant modified) throws IOException {
        Hash hash = requireNonNull(file.hash());
        WorkspaceContents.of(new Tree(List.of(file))).requireStored(blobs, it -> true);
        long arrived = Math.min(
                file.size(),
                Long.parseLong(site.run(functions().call("arrived", hash)).strip()));
        progress.skip(arrived);
        ShellScript script = functions()
                .call(
                        "receive_rest",
                        hash,
                        arrived,
                        file.size(),
                        Integer.toOctalString(mode),
                        TOUCH_TIME.format(modified),
                        target);
        try {
            site.streams().send(site.script(script.text()), file.size() - arrived, out -> {
                try (InputStream in = blobs.open(hash, file.size())) {
                    in.skipNBytes(arrived);
                    in.transferTo(progress.counting(out));
                }
            });
        } catch (DamagedContentException e) {
            site.run(new ShellScript().call("rm", "-f", "partial/" + hash));
            throw e;
        }
    }

    /** Stores a file of the node. Throws {@link Session.Failed} if it can't be read there, or is not as long as it was. */
    Hash fetch(NodeFile file, Blobs blobs) throws IOException {
        boolean compressed = site.streams().worthCompressingDownload(file.size())
                && !site.run(functions().call("compresses", file.name(), file.size()))
                        .isEmpty();
        try (var download = new Download(file, compressed)) {
            return blobs.addSoon(download, file.size());
        }
    }

    private static ShellScript functions() {
        return ShellScript.of(LargeFiles.class, "large.sh");
    }

    /** A file's content, which is asked for again from where it broke off for as long as the node may come back. */
    private final class Download extends InputStream {
        private final NodeFile file;
        private final boolean compressed;
        private @Nullable Session session;
        private InputStream in = InputStream.nullInputStream();
        private long offset;

        Download(NodeFile file, boolean compressed) {
            this.file = file;
            this.compressed = compressed;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] bytes, int from, int most) throws IOException {
            long since = System.nanoTime();
            for (int tries = 1; offset < file.size(); tries++) {
                try {
                    int count = readOnce(bytes, from, (int) Math.min(most, file.size() - offset));
                    offset += count;
                    progress.add(count);
                    return count;
                } catch (IOException e) {
                    close();
                    if (e instanceof Session.Failed || System.nanoTime() - since > LONGEST_OUTAGE.toNanos()) {
                        throw e;
                    }
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(BACKOFF.millisAfter(tries)));
                }
            }
            return -1;
        }

        private int readOnce(byte[] bytes, int from, int most) throws IOException {
            if (session == null) {
                String script = site.script(functions()
                        .call("send_rest", file.name(), offset, file.size())
                        .text());
                session = site.shells().borrow();
                in = NodeStreams.reading(session.finish(NodeStreams.printing(script, compressed)), compressed);
            }
            int count = in.read(bytes, from, most);
            if (count < 0) {
                session.awaitExit();
                throw new EOFException("a file came short");
            }
            return count;
        }

        @Override
        public void close() {
            if (session != null) {
                session.close();
                session = null;
            }
        }
    }
}
