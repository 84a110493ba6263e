package dev.sortie.client;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;

/** A reply's bytes. Java alone would take a connection that ends before the stated length for their end. */
final class ResponseBody extends InputStream {
    /** What to do when the connection fails. */
    interface Rest {
        /** The reply that goes on after so many bytes. */
        HttpURLConnection from(long offset, IOException cause) throws IOException;
    }

    private final long length;
    private final Rest rest;
    private InputStream in;
    private long offset;

    ResponseBody(HttpURLConnection reply) throws IOException {
        this(reply, (offset, cause) -> {
            throw cause;
        });
    }

    ResponseBody(HttpURLConnection reply, Rest rest) throws IOException {
        this.length = reply.getContentLengthLong();
        this.rest = rest;
        this.in = reply.getInputStream();
    }

    /** Negative if the reply does not say. */
    long length() {
        return length;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int from, int most) throws IOException {
        while (true) {
            try {
                int count = in.read(bytes, from, most);
                if (count < 0 && offset < length) {
                    throw new EOFException("its reply was cut off");
                }
                offset += Math.max(0, count);
                return count;
            } catch (IOException e) {
                in.close();
                in = rest.from(offset, e).getInputStream();
            }
        }
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
