package dev.sortie.server.notebooks;

import dev.sortie.pool.Tunnel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Executor;
import org.apache.commons.io.IOUtils;
import org.eclipse.jetty.io.AbstractEndPoint;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.thread.Scheduler;

/**
 * Lets Jetty use a {@link Tunnel} as a connection. A tunnel's streams block and Jetty's calls must not, so each read and
 * write waits on another thread. Only one of each is under way at a time, so a slow side holds the other back.
 */
final class TunnelEndPoint extends AbstractEndPoint {
    private static final SocketAddress NO_ADDRESS = InetSocketAddress.createUnresolved("tunnel", 0);
    private static final int BUFFER_BYTES = 64 * 1024;

    private final Tunnel tunnel;
    private final Executor threads;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private ByteBuffer received = ByteBuffer.allocate(0);
    private boolean reading;
    private boolean ended;
    private volatile byte[] unsent = new byte[0];

    TunnelEndPoint(Tunnel tunnel, Executor threads, Scheduler scheduler) {
        super(scheduler);
        this.tunnel = tunnel;
        this.threads = threads;
    }

    @Override
    public synchronized int fill(ByteBuffer into) {
        if (received.hasRemaining()) {
            notIdle();
            return BufferUtil.append(into, received);
        }
        return ended || !isOpen() ? -1 : 0;
    }

    @Override
    protected synchronized void needsFillInterest() {
        if (received.hasRemaining() || ended) {
            threads.execute(getFillInterest()::fillable);
        } else if (!reading) {
            reading = true;
            threads.execute(this::read);
        }
    }

    private void read() {
        try {
            int count = tunnel.in().read(buffer);
            synchronized (this) {
                reading = false;
                ended = count < 0;
                received = ByteBuffer.wrap(buffer, 0, Math.max(0, count));
            }
            getFillInterest().fillable();
        } catch (IOException e) {
            close(e);
        }
    }

    /** Takes the bytes and reports the flush as incomplete. Jetty calls again, with nothing left, once they are sent. */
    @Override
    public boolean flush(ByteBuffer... buffers) throws IOException {
        if (Arrays.stream(buffers).noneMatch(ByteBuffer::hasRemaining)) {
            return true;
        }
        var bytes = new ByteArrayOutputStream();
        for (ByteBuffer each : buffers) {
            BufferUtil.writeTo(each, bytes);
        }
        unsent = bytes.toByteArray();
        return false;
    }

    @Override
    protected void onIncompleteFlush() {
        threads.execute(() -> {
            try {
                tunnel.out().write(unsent);
                tunnel.out().flush();
                notIdle();
                getWriteFlusher().completeWrite();
            } catch (IOException e) {
                getWriteFlusher().onFail(e);
            }
        });
    }

    @Override
    protected void doClose() {
        IOUtils.closeQuietly(tunnel);
    }

    @Override
    public Object getTransport() {
        return tunnel;
    }

    @Override
    public SocketAddress getLocalSocketAddress() {
        return NO_ADDRESS;
    }

    @Override
    public SocketAddress getRemoteSocketAddress() {
        return NO_ADDRESS;
    }
}
