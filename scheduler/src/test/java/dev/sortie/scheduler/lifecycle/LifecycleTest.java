package dev.sortie.scheduler.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.state.Phase;
import dev.sortie.scheduler.lifecycle.Lifecycle.Signal;
import dev.sortie.scheduler.lifecycle.Lifecycle.Verdict;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class LifecycleTest {
    private static final Set<Signal> CONFIRMED_GONE =
            Set.of(Signal.SUCCEEDED, Signal.FAILED, Signal.VANISHED, Signal.EVICTED, Signal.WITHDRAWN);

    static Stream<Arguments> everyPair() {
        return Arrays.stream(Phase.values())
                .flatMap(phase -> Arrays.stream(Signal.values()).map(signal -> Arguments.of(phase, signal)));
    }

    @ParameterizedTest
    @MethodSource("everyPair")
    void everyMoveKeepsTheRules(Phase phase, Signal signal) {
        Lifecycle.Move move = Lifecycle.on(phase, signal);
        if (phase.ended()) {
            assertThat(move).isEqualTo(new Lifecycle.Move(phase, Verdict.NONE, null));
            return;
        }
        assertThat(move.to().ended()).as("ends exactly when confirmed gone").isEqualTo(CONFIRMED_GONE.contains(signal));
        assertThat(move.order() == Effect.Order.RELEASE).isEqualTo(move.to().ended());
        assertThat(move.verdict() == Verdict.SUCCEED)
                .isEqualTo(signal == Signal.SUCCEEDED && phase != Phase.DISCARDING);
        if (move.verdict() == Verdict.FAIL) {
            assertThat(signal).isEqualTo(Signal.FAILED);
        }
        if (phase.current() && !move.to().current() && signal != Signal.SUPERSEDED) {
            assertThat(move.verdict()).as("no task is left without a fate").isNotEqualTo(Verdict.NONE);
        }
        assertThat(Lifecycle.on(move.to(), signal).to())
                .as("a repeated signal changes nothing")
                .isEqualTo(move.to());
    }
}
