package dev.sortie.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Home;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Phase;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.Seat;
import dev.sortie.model.state.TaskRecord;
import dev.sortie.model.state.TaskState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreTest {
    private static final RunId RUN = new RunId("digits-aaaaaa");
    private static final TaskId TASK = new TaskId("train", 4);

    @TempDir
    Path folder;

    private Store open() throws IOException {
        return Store.open(new Home(folder), folder.resolve("store"));
    }

    private static RunRecord run(String id, int sequence) {
        return RunRecord.submitted(new RunId(id), sequence, id.split("-")[0], Hash.of(new byte[0]), 1);
    }

    @Test
    void whatIsCommittedIsThereAfterReopening() throws Exception {

        Attempt attempt = Attempt.offered(
                        new AttemptId(RUN, 7),
                        TASK,
                        "local",
                        "/work",
                        new Seat("n", 1, 2, 3, List.of("0"), 500, List.of(4)),
                        5)
                .claimed("n", 6)
                .in(Phase.RUNNING);
        var result = new Result(
                "n",
                1,
                2,
                0,
                null,
                new Tree(List.of(new Tree.Entry("é\n", Hash.of(new byte[1]), 1, 0644))),
                Map.of("loss", Value.unquoted("1e-3")),
                null);
        var task = new TaskRecord(new TaskId("train", 1), TaskState.SUCCEEDED, 1, 2, 3, result);
        try (Store store = open();
                var writer = new ChangeWriter(store.database(), (run, id) -> true)) {
            writer.commit(List.of(
                    new Change.PutRun(run(RUN.text(), 1)),
                    new Change.PutAttempt(attempt),
                    new Change.PutTask(RUN, task)));
        }
        try (Store store = open()) {
            assertThat(store.runs().unfinished()).containsExactly(run(RUN.text(), 1));
            assertThat(store.runs().attempts(RUN, TASK)).containsExactly(attempt);
            assertThat(store.tasks().ofStep(RUN, "train")).containsExactly(task);
            assertThat(store.deliveries().undelivered(RUN)).isOne();
        }
    }

    @Test
    void aBatchIsCommittedWholeOrNotAtAll() throws Exception {
        try (Store store = open();
                var writer = new ChangeWriter(store.database(), (run, id) -> true)) {
            var first = new Change.PutRun(run("a-aaaaaa", 1));
            assertThatThrownBy(() -> writer.commit(List.of(first, new Change.PutRun(run("b-aaaaaa", 1)))))
                    .isInstanceOf(SQLException.class);
            assertThat(store.runs().list(0)).isEmpty();
            writer.commit(List.of(first));
            assertThat(store.runs().list(0)).hasSize(1);
        }
    }

    @Test
    void runsAreFoundByIdNameOrStart() throws Exception {
        try (Store store = open();
                var writer = new ChangeWriter(store.database(), (run, id) -> true)) {
            writer.commit(List.of(
                    new Change.PutRun(run("digits-aaaaaa", 1)),
                    new Change.PutRun(run("digits-abbbbb", 2)),
                    new Change.PutRun(run("melt-cccccc", 3))));
            assertThat(Stream.of("last", "digits", "digits-aa", "m")
                            .map(it -> store.runs().find(it).sequence()))
                    .containsExactly(3L, 2L, 1L, 3L);
            assertThatThrownBy(() -> store.runs().find("digits-a"))
                    .hasMessageContaining("could be digits-abbbbb or digits-aaaaaa");
            assertThatThrownBy(() -> store.runs().find("%")).hasMessageContaining("there is no run");
        }
    }

    @Test
    void whatANewerReleaseWroteIsRefused() throws Exception {
        try (Store store = open()) {
            assertThat(store.database()
                            .jdbi()
                            .<Integer, RuntimeException>withHandle(it -> it.select("PRAGMA user_version")
                                    .mapTo(int.class)
                                    .one()))
                    .isEqualTo(Database.VERSION);
            store.database().jdbi().useHandle(it -> it.execute("PRAGMA user_version = 999"));
        }
        assertThatThrownBy(this::open).hasMessageContaining("newer Sortie");
        Files.writeString(folder.resolve("store/FORMAT"), "sortie-store 999\n");
        assertThatThrownBy(() -> new BlobStore(folder.resolve("store"))).hasMessageContaining("newer Sortie");
    }

    @Test
    void aSweepKeepsWhatIsNeededOrLeasedEvenIfLeasedMeanwhile() throws IOException {
        var blobs = new BlobStore(folder.resolve("store"));
        var hashes = new ArrayList<Hash>();
        try (BlobStore.Lease lease = blobs.lease()) {
            for (int i = 1; i <= 4; i++) {
                hashes.add(lease.add(new byte[i]));
            }
        }
        try (BlobStore.Lease before = blobs.lease()) {
            before.has(hashes.get(1));
            BlobStore.Swept swept = blobs.sweep(needed -> {
                needed.accept(hashes.get(0));
                try (BlobStore.Lease during = blobs.lease()) {
                    during.has(hashes.get(2));
                }
            });
            assertThat(swept).isEqualTo(new BlobStore.Swept(1, 4));
            assertThat(blobs.size()).isEqualTo(6);
        }
    }
}
