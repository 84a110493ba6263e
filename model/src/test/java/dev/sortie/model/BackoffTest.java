package dev.sortie.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackoffTest {
    private final Backoff backoff = new Backoff(250, 1500);

    @Test
    void pausesDoubleUpToTheLimit() {
        assertThat(IntStream.rangeClosed(0, 5).mapToLong(backoff::millisAfter))
                .containsExactly(0L, 250L, 500L, 1000L, 1500L, 1500L);
    }

    @Test
    void noNumberOfFailuresMakesThePauseShortAgain() {
        assertThat(IntStream.rangeClosed(4, 200).mapToLong(backoff::millisAfter))
                .containsOnly(1500L);
        assertThat(backoff.millisAfter(Integer.MAX_VALUE)).isEqualTo(1500);
    }
}
