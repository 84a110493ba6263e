package dev.sortie.files;

import dev.sortie.model.Hash;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/**
 * Content that is hashed as it is read. Its last bytes are given out only once the hash is right, so whoever receives
 * damaged content, through a tar stream or a reply of stated length, sees it cut short.
 */
public final class CheckedStream extends InputStream {
    private static final int BUFFER_BYTES = 64 << 10;

    /** Deals with a wrong hash, and returns what the reader is to be thrown. */
    public interface OnDamage {
        DamagedContentException found() throws IOException;
    }

    private final Hash hash;
    private final PushbackInputStream in;
    private final OnDamage onDamage;
    private final MessageDigest digest = Hash.digest();
    private @Nullable Hash found;

    public CheckedStream(Hash hash, InputStream content, OnDamage onDamage) {
        this.hash = hash;
        this.in = new PushbackInputStream(content);
        this.onDamage = onDamage;
    }

    /** For a reader that can't mend the source. A stream that is checked already is not hashed twice. */
    public static InputStream of(Hash hash, InputStream content) {
        return content instanceof CheckedStream checked && checked.hash.equals(hash)
                ? content
                : new CheckedStream(hash, content, () -> DamagedContentException.misread(hash));
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int from, int most) throws IOException {
        int count = found == null ? readAndHash(bytes, from, most) : most == 0 ? 0 : -1;
        if (found != null && !found.equals(hash)) {
            throw onDamage.found();
        }
        return count;
    }

    private int readAndHash(byte[] bytes, int from, int most) throws IOException {
        int count = in.read(bytes, from, most);
        digest.update(bytes, from, Math.max(0, count));
        int next = count < 0 ? -1 : in.read();
        if (next < 0) {
            found = Hash.finish(digest);
        } else {
            in.unread(next);
        }
        return count;
    }

    @Override
    public long transferTo(OutputStream out) throws IOException {
        byte[] buffer = new byte[BUFFER_BYTES];
        long total = 0;
        for (int count = read(buffer); count >= 0; count = read(buffer)) {
            out.write(buffer, 0, count);
            total += count;
        }
        return total;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
