package dev.sortie.pools.orchestrator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Disk;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class SharedArchivesTest {
    private final SharedArchives archives = new SharedArchives();
    private final Map<String, Long> stored = new ConcurrentHashMap<>();
    private final List<String> sent = new CopyOnWriteArrayList<>();
    private final SharedArchives.Folder folder = new SharedArchives.Folder() {
        @Override
        public boolean has(String name, long size) {
            return stored.getOrDefault(name, -1L) == size;
        }

        @Override
        public void put(String name, long size, Disk.Content content) throws IOException {
            content.writeTo(OutputStream.nullOutputStream());
            sent.add(name);
            stored.put(name, size);
        }

        @Override
        public void remove(String name) {
            stored.remove(name);
        }
    };

    private void provide(String attempt, String name) throws IOException {
        archives.provide(attempt, name, () -> 10L, out -> {}, folder);
    }

    @Test
    void anArchiveIsSentAgainOnlyIfItIsGoneOrCutShort() throws IOException {
        provide("1", "code");
        archives.release("1");
        provide("2", "code");
        assertThat(sent).hasSize(1);
        stored.put("code", 9L);
        provide("3", "code");
        stored.clear();
        provide("4", "code");
        assertThat(sent).hasSize(3);
    }

    @Test
    void othersAreTurnedAwayWhileItIsSentAndTakeOverIfThatFails() throws IOException {
        assertThatThrownBy(() -> archives.provide(
                        "1",
                        "data",
                        () -> 10L,
                        out -> {
                            Future<Boolean> other = Threads.inBackground(() -> {
                                provide("2", "data");
                                return true;
                            });
                            assertThatThrownBy(() -> Threads.result(other)).hasMessageContaining("are being sent");
                            throw new IOException("cut");
                        },
                        folder))
                .hasMessage("cut");
        provide("2", "data");
        assertThat(sent).containsExactly("data");
    }

    @Test
    void inputsOfSingleTasksDoNotPileUpAndWhatIsInUseStays() throws IOException {
        provide("slow", "its input");
        for (int i = 0; i < 100; i++) {
            provide("task " + i, "code");
            provide("task " + i, "input " + i);
            archives.release("task " + i);
        }
        assertThat(stored).containsKeys("its input", "code").hasSize(SharedArchives.MOST_UNUSED + 3);
        assertThat(sent).doesNotHaveDuplicates();
    }
}
