package dev.sortie.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReconnectPolicyTest {
    private final SortieException away = SortieException.unavailable("away");

    private final List<String> told = new ArrayList<>();

    private String after(Duration limit, SortieException... failures) {
        var left = new ArrayDeque<>(List.of(failures));
        return new ReconnectPolicy(new RunId("a-123456"), limit, told::add).outlast(() -> {
            if (!left.isEmpty()) {
                throw left.remove();
            }
            return "reply";
        });
    }

    @Test
    void waitsForATeamServerUntilItsLimitAndThenSaysHowToGoOn() {
        assertThat(after(Duration.ofHours(1), away, away)).isEqualTo("reply");
        assertThat(told).containsExactly("away");
        assertThatThrownBy(() -> after(Duration.ofNanos(1), away, away)).hasMessageContaining("sortie wait a-123456");
    }

    @Test
    void waitsForTheUsersOwnServerOnlyWhileThatWaits() {
        SortieException outage =
                SortieException.of(SortieException.Code.UNAVAILABLE, SortieException.Detail.OUTAGE, "no database");
        assertThat(after(Duration.ZERO, outage, outage)).isEqualTo("reply");
        assertThatThrownBy(() -> after(Duration.ZERO, away)).isSameAs(away);
    }

    @Test
    void anInterruptEndsTheWaitAndStaysSet() {
        SortieException outage =
                SortieException.of(SortieException.Code.UNAVAILABLE, SortieException.Detail.OUTAGE, "no database");
        Thread.currentThread().interrupt();
        try {
            assertThatThrownBy(() -> after(Duration.ZERO, outage, outage)).hasMessageContaining("nothing is lost");
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void doesNotRepeatARefusal() {
        assertThatThrownBy(() -> after(Duration.ofHours(1), SortieException.notFound("removed")))
                .hasMessage("removed");
    }
}
