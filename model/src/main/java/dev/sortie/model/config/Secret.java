package dev.sortie.model.config;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Text that must not be printed. */
public record Secret(String reveal) {
    @Override
    public String toString() {
        return "(hidden)";
    }

    /** 256 random bits, in hex. */
    public static Secret random() {
        byte[] bytes = new byte[32];
        new SecureRandom().nextBytes(bytes);
        return new Secret(HexFormat.of().formatHex(bytes));
    }
}
