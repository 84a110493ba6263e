package dev.sortie.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** A SHA-256 digest in lower-case hex. */
public record Hash(@JsonValue String hex) {
    /** Looking the algorithm up costs more than hashing a short text, so this is copied instead. */
    private static final MessageDigest BLANK = lookUp();

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Hash {
        boolean valid = hex.length() == 64;
        for (int i = 0; valid && i < hex.length(); i++) {
            char c = hex.charAt(i);
            valid = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
        }
        if (!valid) {
            throw SortieException.badInput("'" + hex + "' is not a SHA-256 hash in lower-case hex");
        }
    }

    public static MessageDigest digest() {
        try {
            return (MessageDigest) BLANK.clone();
        } catch (CloneNotSupportedException e) {
            return lookUp();
        }
    }

    private static MessageDigest lookUp() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    public static Hash finish(MessageDigest digest) {
        return new Hash(HexFormat.of().formatHex(digest.digest()));
    }

    public static Hash of(byte[] bytes) {
        var digest = digest();
        digest.update(bytes);
        return finish(digest);
    }

    /** Hashes texts with their lengths, so that no two lists run together into the same bytes. */
    public static Hash ofParts(Iterable<String> parts) {
        var digest = digest();
        for (String part : parts) {
            byte[] bytes = part.getBytes(UTF_8);
            digest.update(
                    ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
            digest.update(bytes);
        }
        return finish(digest);
    }

    @Override
    public String toString() {
        return hex;
    }
}
