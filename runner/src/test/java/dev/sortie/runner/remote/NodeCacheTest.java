package dev.sortie.runner.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeCacheTest {
    private final List<NodeCache.Held> files = Stream.of("a", "b", "c", "d")
            .map(it -> new NodeCache.Held(new Hash(it.repeat(64)), 0644, 10, 1, 0))
            .toList();

    private final NodeCache cache =
            new NodeCache(files.stream().map(NodeCache.Held::path).collect(Collectors.joining("\n")));

    @Test
    void theLeastRecentlyUsedGoUntilBothLimitsHold() {
        assertThat(cache.get(files.get(0).hash())).isEqualTo(files.get(0));
        assertThat(shrinkTo(40, 4)).isEmpty();
        assertThat(shrinkTo(40, 3)).containsExactly(files.get(1).path());
        assertThat(shrinkTo(19, 3))
                .containsExactly(files.get(2).path(), files.get(3).path());
        assertThat(cache.get(files.get(1).hash())).isNull();
    }

    @Test
    void aFileOverTheLimitStaysWhileItIsInUseAndThenGoesAlone() {
        var huge = new NodeCache.Held(new Hash("e".repeat(64)), 0644, 1000, 2, 0);
        cache.add(huge);
        assertThat(shrinkTo(2000, 9)).isEmpty();
        assertThat(shrinkTo(100, 9, files.get(0), files.get(1), files.get(2), files.get(3), huge))
                .isEmpty();
        assertThat(shrinkTo(100, 9)).containsExactly(huge.path());
    }

    @Test
    void aFileWithoutATimeInItsNameIsNotUsed() {
        String path = "cache/aa/" + "a".repeat(64) + ".644.10";
        var old = new NodeCache(path);
        assertThat(old.get(new Hash("a".repeat(64)))).isNull();
        assertThat(old.takeUseless()).containsExactly(path);
    }

    private List<String> shrinkTo(long bytes, int count, NodeCache.Held... inUse) {
        cache.shrinkTo(
                bytes, count, () -> Stream.of(inUse).map(NodeCache.Held::hash).collect(Collectors.toSet()));
        return cache.takeUseless();
    }
}
