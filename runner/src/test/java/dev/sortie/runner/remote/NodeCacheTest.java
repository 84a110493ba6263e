package dev.sortie.runner.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NodeCacheTest {
    private final List<NodeCache.Held> files = Stream.of("a", "b", "c", "d")
            .map(it -> new NodeCache.Held(new Hash(it.repeat(64)), 0644, 10))
            .toList();

    private final NodeCache cache = new NodeCache(
            files.stream().map(NodeCache.Held::path).collect(Collectors.joining("\n", "cache/aa/partial.tmp\n", "\n")));

    @Test
    void theLeastRecentlyUsedGoUntilBothLimitsHold() {
        assertThat(cache.get(files.get(0).hash())).isEqualTo(files.get(0));
        assertThat(cache.shrinkTo(40, 4)).isEmpty();
        assertThat(cache.shrinkTo(40, 3)).containsExactly(files.get(1).path());
        assertThat(cache.shrinkTo(19, 3))
                .containsExactly(files.get(2).path(), files.get(3).path());
        assertThat(cache.get(files.get(1).hash())).isNull();
    }
}
