package dev.sortie.store.content;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TreeCacheTest {
    private final TreeCache trees = new TreeCache();

    @Test
    void theTreeThatWasUsedLongestAgoMakesRoom() {
        trees.put(hash("a"), tree(8000));
        trees.put(hash("b"), tree(8000));
        assertThat(trees.get(hash("a"))).isNotNull();
        trees.put(hash("c"), tree(8000));
        assertThat(List.of("a", "b", "c"))
                .filteredOn(it -> trees.get(hash(it)) != null)
                .containsExactly("a", "c");
    }

    @Test
    void aHugeTreeIsNotKeptAndDisplacesNothing() {
        trees.put(hash("small"), tree(1));
        trees.put(hash("huge"), tree(30_000));
        assertThat(trees.get(hash("huge"))).isNull();
        assertThat(trees.get(hash("small"))).isEqualTo(tree(1));
    }

    private static Hash hash(String name) {
        return Hash.ofParts(List.of(name));
    }

    private static Tree tree(int entries) {
        return new Tree(IntStream.range(0, entries)
                .mapToObj(i -> Tree.Entry.link("l" + i, "target"))
                .toList());
    }
}
