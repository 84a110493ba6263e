package dev.sortie.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Decodes UTF-8. A byte-order mark is dropped, and every line ending becomes a line feed. */
public final class Text {
    private Text() {}

    /** On failure the buffer stands at the first byte that is not text. */
    public static String strict(ByteBuffer bytes) throws CharacterCodingException {
        return plain(UTF_8.newDecoder().decode(bytes).toString());
    }

    /** For what a program printed, where a damaged character is better than no message. */
    public static String lenient(byte[] bytes) {
        return plain(new String(bytes, UTF_8));
    }

    /** The text of a resource that is packaged beside a class. */
    public static String resource(Class<?> beside, String name) {
        try (InputStream in = requireNonNull(beside.getResourceAsStream(name))) {
            return lenient(in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String plain(String text) {
        return (text.startsWith("\uFEFF") ? text.substring(1) : text)
                .replace("\r\n", "\n")
                .replace('\r', '\n');
    }
}
