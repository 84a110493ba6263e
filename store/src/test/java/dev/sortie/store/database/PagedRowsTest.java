package dev.sortie.store.database;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PagedRowsTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 3, 4, 9})
    void everyRowComesOnceAndInOrder(int count) {
        List<Integer> rows = IntStream.range(0, count).boxed().toList();
        PagedRows.Source<Integer> source =
                last -> rows.stream().skip(last == null ? 0 : last + 1).limit(3).toList();
        assertThat(PagedRows.of(3, source)).isEqualTo(rows);
    }

    @Test
    void aFailureOnALaterPageIsNotTakenForTheEnd() {
        var failure = new IllegalStateException("the database is away");
        PagedRows.Source<Integer> source = last -> {
            if (last != null) {
                throw failure;
            }
            return List.of(1, 2);
        };
        assertThatThrownBy(() -> PagedRows.of(2, source).toList()).isSameAs(failure);
    }
}
