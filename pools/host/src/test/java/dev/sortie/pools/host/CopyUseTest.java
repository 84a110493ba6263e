package dev.sortie.pools.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import java.util.List;
import org.junit.jupiter.api.Test;

class CopyUseTest {
    private static final Hash A = new Hash("a".repeat(64));
    private static final Hash B = new Hash("b".repeat(64));
    private static final Hash C = new Hash("c".repeat(64));

    @Test
    void theLeastRecentlyUsedGoUntilTheRestFits() {
        List<CopyUse> copies = CopyUse.parse(A + " 4 20\n" + B + " 4 10\n" + C + " 4 30\n");
        assertThat(CopyUse.overLimit(copies, 12 << 10)).isEmpty();
        assertThat(CopyUse.overLimit(copies, 8 << 10)).containsExactly(B);
        assertThat(CopyUse.overLimit(copies, 1)).containsExactly(B, A);
    }

    @Test
    void allThatTheLastTaskUsedStays() {
        assertThat(CopyUse.overLimit(List.of(new CopyUse(A, 50, 2), new CopyUse(B, 50, 2), new CopyUse(C, 1, 1)), 20))
                .containsExactly(C);
    }
}
