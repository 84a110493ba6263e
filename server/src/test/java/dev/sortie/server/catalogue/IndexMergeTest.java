package dev.sortie.server.catalogue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import dev.sortie.model.Value;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.Model.Status;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class IndexMergeTest {
    private static final List<String> INDEXES = List.of("first", "second", "third");
    private static final Hash FILES = new Hash("f".repeat(64));

    /** Each history has indexes that change or can't be read, and models that are downloaded in between. */
    @Test
    void everyHistoryKeepsTheRules() {
        var seen = new TreeSet<String>();
        for (long seed = 0; seed < 300; seed++) {
            var random = new Random(seed);
            Map<String, Model> before = new TreeMap<>();
            for (int round = 0; round < 8; round++) {
                var read = new LinkedHashMap<String, Map<String, Map<String, Value>>>();
                var unread = new HashSet<String>();
                for (String index : INDEXES) {
                    int fate = random.nextInt(6);
                    if (fate == 0) {
                        unread.add(index);
                    } else if (fate > 1) {
                        read.put(
                                index,
                                random.ints(4, 0, 8)
                                        .distinct()
                                        .boxed()
                                        .collect(Collectors.toMap(
                                                it -> "m" + it, it -> Map.of("name", Value.of(random.nextInt(3))))));
                    }
                }
                Map<String, Model> after = IndexMerge.of(before, read, unread);
                assertThat(IndexMerge.of(after, read, unread))
                        .as("a second refresh, seed " + seed)
                        .isEqualTo(after);
                for (int i = 0; i < 8; i++) {
                    seen.add(check("m" + i, before.get("m" + i), after.get("m" + i), read, unread, "seed " + seed));
                }
                after.replaceAll((id, it) -> it.status() == Status.NOT_DOWNLOADED && random.nextInt(5) == 0
                        ? it.with(Status.DOWNLOADED, FILES, 1)
                        : it);
                before = after;
            }
        }
        assertThat(seen).containsExactly("added", "dropped", "local", "made local", "overwritten", "unread");
    }

    private static String check(
            String id,
            Model was,
            Model is,
            Map<String, Map<String, Map<String, Value>>> read,
            Set<String> unread,
            String seed) {
        if (was != null && (was.status() == Status.LOCAL || unread.contains(was.index()))) {
            assertThat(is).as(seed).isEqualTo(was);
            return was.status() == Status.LOCAL ? "local" : "unread";
        }
        String index = INDEXES.stream()
                .filter(it -> read.getOrDefault(it, Map.of()).containsKey(id))
                .findFirst()
                .orElse(null);
        if (index != null) {
            assertThat(is)
                    .as(seed)
                    .isEqualTo(new Model(
                            id,
                            was == null ? Status.NOT_DOWNLOADED : was.status(),
                            null,
                            read.get(index).get(id),
                            index,
                            was == null ? null : was.tree(),
                            was == null ? 0 : was.bytes(),
                            null));
            return was == null ? "added" : "overwritten";
        }
        boolean kept = was != null && was.status() == Status.DOWNLOADED;
        assertThat(is)
                .as(seed)
                .isEqualTo(kept ? new Model(id, Status.LOCAL, null, was.entry(), null, FILES, 1, null) : null);
        return kept ? "made local" : "dropped";
    }
}
