package dev.sortie.cli.shortcut;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Umask;
import dev.sortie.model.RunId;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;

/**
 * The server's end of a connection from the launcher's {@code _sortie_shortcut}.
 *
 * <p>The launcher sends texts that end in NUL: its password and, once it has had the server's, a {@link Request}. The
 * server sends lines of a letter and text for {@code printf %b}: {@code o} and {@code e} for the two outputs, {@code i}
 * for what to say on an interrupt, {@code r} for the run that is about to be submitted, and {@code x} for the exit code.
 * If the connection ends without that, the launcher starts Java.
 */
final class LauncherConnection {
    private static final int TIMEOUT_MILLIS = 2000;
    private static final int MOST_REQUEST_BYTES = 8 << 20;

    /** Bash reads about a megabyte a second. */
    private static final int MOST_HELD_BYTES = 200_000;

    /** The port of a server that has died may be anyone's, so both sides prove who they are. */
    record Passwords(String launchers, String servers) {}

    /** {@code size} is that of the terminal, as {@code stty} gives it, or empty. */
    record Request(
            Path jar, Path folder, String size, Umask umask, List<String> arguments, Map<String, String> environment) {}

    /** Ends the command's stay in the server. */
    static final class Handover extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Socket socket;
    private final InputStream in;
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();
    private int room = 1000;
    private boolean live;

    LauncherConnection(Socket socket) throws IOException {
        this.socket = socket;
        in = new BufferedInputStream(socket.getInputStream());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
    }

    Request read(Passwords passwords) throws IOException {
        if (!MessageDigest.isEqual(text().getBytes(UTF_8), passwords.launchers().getBytes(UTF_8))) {
            throw new Handover();
        }
        socket.getOutputStream().write((passwords.servers() + "\n").getBytes(UTF_8));
        // Bash holds each piece of its request until the last is acknowledged, which Linux would put off for 40 ms.
        if (socket.supportedOptions().contains(ExtendedSocketOptions.TCP_QUICKACK)) {
            socket.setOption(ExtendedSocketOptions.TCP_QUICKACK, true);
        }
        room = MOST_REQUEST_BYTES;
        Path jar = Path.of(text());
        Path folder = Path.of(text());
        String size = text();
        Umask umask = Umask.parse(text());
        var arguments = new ArrayList<String>();
        for (int left = Integer.parseInt(text()); left > 0; left--) {
            arguments.add(text());
        }
        var environment = new HashMap<String, String>();
        for (String entry = text(); !entry.isEmpty(); entry = text()) {
            int equals = entry.indexOf('=');
            environment.put(entry.substring(0, equals), entry.substring(equals + 1));
        }
        socket.setSoTimeout(1);
        return new Request(jar, folder, size, umask, arguments, environment);
    }

    /** What is written is held back until a run has been submitted, so that a handover before then leaves no trace. */
    OutputStream output(char letter) {
        return new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                put(letter, bytes, offset, length);
            }
        };
    }

    void sayOnInterrupt(String text) {
        put('i', text);
    }

    /** Does not return if the launcher has been interrupted. */
    void submitting(RunId run) {
        requireListener();
        live = true;
        put('r', run.text());
    }

    boolean live() {
        return live;
    }

    void exit(int code) {
        live = true;
        put('x', Integer.toString(code));
    }

    /** The launcher sends nothing after its request, so a read that does not wait shows that it is gone. */
    void requireListener() {
        try {
            in.read();
        } catch (SocketTimeoutException stillThere) {
            return;
        } catch (IOException ignored) {
            // Gone all the same.
        }
        throw new Handover();
    }

    private void put(char letter, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        put(letter, bytes, 0, bytes.length);
    }

    private void put(char letter, byte[] bytes, int offset, int length) {
        held.write(letter);
        for (int i = offset; i < offset + length; i++) {
            int value = bytes[i] & 0xff;
            if (value >= ' ' && value < 127 && value != '\\') {
                held.write(value);
            } else {
                held.writeBytes(("\\0" + (value >> 6) + ((value >> 3) & 7) + (value & 7)).getBytes(UTF_8));
            }
        }
        held.write('\n');
        try {
            if (live) {
                held.writeTo(socket.getOutputStream());
                held.reset();
            } else if (held.size() > MOST_HELD_BYTES) {
                throw new Handover();
            }
        } catch (IOException e) {
            throw new Handover();
        }
    }

    private String text() throws IOException {
        var text = new ByteArrayOutputStream();
        for (int value = in.read(); value != 0; value = in.read()) {
            if (value < 0 || room-- == 0) {
                throw new EOFException();
            }
            text.write(value);
        }
        return text.toString(UTF_8);
    }
}
