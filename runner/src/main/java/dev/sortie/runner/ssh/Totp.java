package dev.sortie.runner.ssh;

import dev.sortie.model.config.Secret;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Locale;
import org.apache.commons.codec.binary.Base32;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;

/** One-time codes as authenticator apps make them: RFC 6238 with SHA-1, 30 seconds and six digits. */
final class Totp {
    private Totp() {}

    static String code(Secret secret, Instant now) {
        byte[] key = new Base32().decode(secret.reveal().replace(" ", "").toUpperCase(Locale.ROOT));
        byte[] mac = new HmacUtils(HmacAlgorithms.HMAC_SHA_1, key)
                .hmac(ByteBuffer.allocate(Long.BYTES)
                        .putLong(now.getEpochSecond() / 30)
                        .array());
        return String.format(
                Locale.ROOT,
                "%06d",
                (ByteBuffer.wrap(mac).getInt(mac[mac.length - 1] & 0xF) & Integer.MAX_VALUE) % 1_000_000);
    }
}
