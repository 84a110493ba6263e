package dev.sortie.runner.shell;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The end of what a session has written to standard error. A thread reads it only while much may come, which is during
 * the login and during a last script, so that an idle session needs none.
 */
final class SessionErrors {
    private static final int KEPT = 4000;
    private static final int WAIT_MILLIS = 500;

    private final InputStream stream;

    /** A character per byte, since a read may end within a character. */
    private volatile String text = "";

    private volatile @Nullable Thread reader;
    private boolean toEnd;

    /** Reads until the shell writes {@code mark}, and then forgets what the login said. */
    SessionErrors(InputStream stream, String mark) {
        this.stream = stream;
        reader = Threads.named("shell-errors").newThread(() -> read(mark));
        reader.start();
    }

    /** Takes what has come since the last script, such as from a program that the login left running, lest the pipe fill up. */
    synchronized void takeWaiting() throws IOException {
        if (reader == null) {
            append(stream.readNBytes(stream.available()));
        }
    }

    /** Reads from now until the session ends. */
    synchronized void follow() {
        toEnd = true;
        if (reader == null) {
            reader = Threads.named("shell-errors").newThread(() -> read(null));
            reader.start();
        }
    }

    /** For a session that has ended. */
    String text() {
        follow();
        try {
            requireNonNull(reader).join(WAIT_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return new String(text.getBytes(ISO_8859_1), UTF_8);
    }

    private void read(@Nullable String mark) {
        byte[] buffer = new byte[1024];
        try {
            for (int read = stream.read(buffer); read >= 0; read = stream.read(buffer)) {
                append(Arrays.copyOf(buffer, read));
                if (mark != null && text.contains(mark) && endsAtLogin(mark)) {
                    return;
                }
            }
            stream.close();
        } catch (IOException ignored) {
            // The session was closed.
        }
    }

    private synchronized boolean endsAtLogin(String mark) {
        text = text.substring(text.indexOf(mark) + mark.length());
        if (!toEnd) {
            reader = null;
        }
        return !toEnd;
    }

    private void append(byte[] bytes) {
        String all = text + new String(bytes, ISO_8859_1);
        text = all.substring(Math.max(0, all.length() - KEPT));
    }
}
