package dev.sortie.server.notebooks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class IdleClockTest {
    private static final long MINUTE = TimeUnit.MINUTES.toNanos(1);
    private final IdleClock clock = new IdleClock(3600, 0);

    @Test
    void useDuringTheWarningStartsAllOver() {
        assertThat(clock.expired(49 * MINUTE)).isFalse();
        assertThat(clock.secondsLeft(49 * MINUTE)).isEmpty();
        assertThat(clock.expired(50 * MINUTE)).isFalse();
        assertThat(clock.secondsLeft(55 * MINUTE)).hasValue(300);
        clock.used(59 * MINUTE);
        assertThat(clock.secondsLeft(59 * MINUTE)).isEmpty();
        assertThat(clock.expired(109 * MINUTE)).isFalse();
        assertThat(clock.expired(119 * MINUTE)).isTrue();
    }

    @Test
    void theWholeWarningIsGivenEvenIfItComesLate() {
        assertThat(clock.expired(500 * MINUTE)).isFalse();
        assertThat(clock.expired(509 * MINUTE)).isFalse();
        assertThat(clock.expired(510 * MINUTE)).isTrue();
    }
}
