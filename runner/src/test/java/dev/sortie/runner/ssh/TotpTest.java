package dev.sortie.runner.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.config.Secret;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TotpTest {
    /** The SHA-1 vectors of RFC 6238, cut to six digits. */
    @ParameterizedTest
    @CsvSource({"59,287082", "1111111109,081804", "20000000000,353130"})
    void givesThePublishedCodes(long seconds, String code) {
        assertThat(Totp.code(new Secret("gezd gnbv gy3t qojq gezd gnbv gy3t qojq"), Instant.ofEpochSecond(seconds)))
                .isEqualTo(code);
    }
}
