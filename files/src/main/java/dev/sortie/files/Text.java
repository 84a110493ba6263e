package dev.sortie.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** Decodes text however it was saved: UTF-8 or UTF-16, with or without a byte-order mark, and with any line ending. */
public final class Text {
    private Text() {}

    /** On failure the buffer stands at the first byte that is not text. */
    public static String strict(ByteBuffer bytes) throws CharacterCodingException {
        return plain(charset(bytes).newDecoder().decode(bytes).toString());
    }

    public static String lenient(byte[] bytes) {
        return plain(new String(bytes, charset(ByteBuffer.wrap(bytes))));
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

    private static Charset charset(ByteBuffer bytes) {
        int mark = bytes.limit() < 2 ? 0xFFFF : bytes.getChar(0);
        if (mark == 0xFFFE || (mark & 0xFF) == 0) {
            return StandardCharsets.UTF_16LE;
        }
        return mark == 0xFEFF || (mark >> 8) == 0 ? StandardCharsets.UTF_16BE : UTF_8;
    }
}
