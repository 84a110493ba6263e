package dev.sortie.pools.vm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.state.PoolLoad;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class DrainStateTest {
    private static final Duration IDLE = Duration.ofMinutes(1);

    private final DrainState drain = new DrainState();

    private void steer(boolean busy, long usedAt, boolean closed, long now) {
        drain.update(new PoolLoad.Use(busy, usedAt, closed), false, null, IDLE, now);
    }

    @Test
    void aTaskThatIsPlacedAsTheMachineClosesKeepsIt() {
        steer(false, 1000, false, 1000);
        steer(false, 30_000, false, 61_000);
        assertThat(drain.why()).isEmpty();

        // It shows as closed for another reason, from before it was drained.
        steer(false, 30_000, true, 121_000);
        assertThat(drain.why()).contains("it was idle for 1m");
        assertThat(drain.drained()).isFalse();
        steer(true, 121_001, true, 122_000);
        assertThat(drain.drained()).isFalse();
        steer(false, 200_000, true, 200_000);
        assertThat(drain.drained()).isTrue();
        assertThat(drain.unused()).isFalse();
    }
}
