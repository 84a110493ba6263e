package dev.sortie.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadsTest {
    private static final List<Integer> ITEMS = IntStream.range(0, 5000).boxed().toList();

    @Test
    void eachItemIsMappedOnceAndKeepsItsPlace() throws IOException {
        var calls = new AtomicInteger();
        assertThat(Threads.map(ITEMS, it -> {
                    calls.incrementAndGet();
                    return "#" + it;
                }))
                .isEqualTo(ITEMS.stream().map(it -> "#" + it).toList());
        assertThat(calls).hasValue(ITEMS.size());
        assertThat(Threads.map(List.of(), it -> it)).isEmpty();
    }

    @Test
    void theFirstItemsFailureIsThrownThoughAnotherCameSooner() {
        var laterFailed = new Semaphore(0);
        assertThatThrownBy(() -> Threads.map(ITEMS, it -> {
                    if (it == 0) {
                        laterFailed.acquireUninterruptibly();
                    }
                    laterFailed.release();
                    throw new IOException("item " + it);
                }))
                .isInstanceOf(IOException.class)
                .hasMessage("item 0");
    }
}
