package dev.sortie.store;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.model.state.Change;
import dev.sortie.store.backup.Backup;
import dev.sortie.store.backup.Restore;
import dev.sortie.store.database.Election;
import dev.sortie.store.database.Leadership;
import dev.sortie.store.records.ChangeWriter;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The contract on a real PostgreSQL, with a schema per store, and who may write to it. */
@Tag("testbed")
class PostgresStoreIT extends StoreContract {
    private final String prefix = "s" + Home.newId();
    private Duration lease = Duration.ofMinutes(1);

    private static String testbed(String name) {
        return requireNonNull(System.getenv(name), name + " is not set; see testbed/README.md");
    }

    private static void administer(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(
                        testbed("TESTBED_JDBC_URL"), testbed("PGUSER"), testbed("PGPASSWORD"));
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    @Override
    StoreConfig.Postgres database(String name) throws SQLException {
        administer("CREATE SCHEMA IF NOT EXISTS " + prefix + name);
        return new StoreConfig.Postgres(
                testbed("PGHOST"),
                Integer.parseInt(testbed("PGPORT")),
                testbed("PGDATABASE"),
                testbed("PGUSER"),
                new Secret(testbed("PGPASSWORD")),
                Map.of("currentSchema", prefix + name),
                lease);
    }

    @Override
    String setVersionTo999() {
        return "UPDATE sortie_migrations SET version = '999'";
    }

    @Test
    void aBackupMovesAStoreFromSqliteAndBack() throws Exception {
        try (var first = new Leader(folder.resolve("x"), new StoreConfig(folder.resolve("x/files"), 0, 0, null, null));
                Leader second = lead("a");
                var third =
                        new Leader(folder.resolve("y"), new StoreConfig(folder.resolve("y/files"), 0, 0, null, null))) {
            fill(first);
            Backup.take(first.location, folder.resolve("one"));
            assertFilled(new Restore(folder.resolve("one")).into(second.location, store -> store));
            Backup.take(second.location, folder.resolve("two"));
            assertFilled(new Restore(folder.resolve("two")).into(third.location, store -> store));
        }
    }

    @Test
    void aLeaderThatHasBeenReplacedCanWriteAndRemoveNothing() throws Exception {
        try (Leader old = lead("a");
                var writer = new ChangeWriter(old.store().database(), (run, task) -> true);
                StoreLocation next = Leader.places(folder.resolve("b"), config("a"))) {
            fill(old);
            Leadership rival = next.database().leadership().orElseThrow();
            await().until(() -> rival.take(rival.read(), "b", "b"));

            Store store = old.store();
            assertThatThrownBy(() -> writer.commit(List.of(new Change.PutRun(run("b-bbbbbb", 2)))))
                    .hasMessageContaining("does not lead");
            assertThat(store.database().leads()).isFalse();
            assertThatThrownBy(() -> store.runs().remove(RUN)).isInstanceOf(Outage.class);
            assertThatThrownBy(() -> store.files().saveEnvironment(RUN, Map.of()))
                    .isInstanceOf(Outage.class);
            assertThatThrownBy(() -> store.files().remove(RUN)).isInstanceOf(Outage.class);
            assertThatThrownBy(() -> store.blobs().sweep(needed -> {})).isInstanceOf(Outage.class);
            assertFilled(Store.open(next));
        }
    }

    @Test
    void aWriteThatHangsIsEndedByTheTakeoverAndNeverCommits() throws Exception {
        lease = Duration.ofSeconds(1);
        try (StoreLocation old = Leader.places(folder.resolve("a"), config("a"));
                StoreLocation next = Leader.places(folder.resolve("b"), config("a"));
                var election = new Election(next.database(), new Home(folder.resolve("b")), () -> {})) {
            Leadership silent = old.database().leadership().orElseThrow();
            assertThat(silent.take(silent.read(), "a", "a")).isTrue();
            assertThatThrownBy(() -> old.database().write(handle -> {
                        handle.execute("INSERT INTO sites VALUES ('/late')");
                        await().until(election::win);
                        assertThat(old.database().leadExpired()).isTrue();
                    }))
                    .isInstanceOf(Outage.class);
            assertThat(Store.open(next).runs().sites()).isEmpty();
        }
    }

    @Test
    void aStandbyWaitsForALiveLeaderAndFollowsOneThatResignsAtOnce() throws Exception {
        lease = Duration.ofSeconds(5);
        var deposed = new AtomicBoolean();
        try (StoreLocation next = Leader.places(folder.resolve("b"), config("a"));
                var election = new Election(next.database(), new Home(folder.resolve("b")), () -> deposed.set(true))) {
            try (Leader unused = lead("a")) {
                await().until(() -> election.win() || election.leader().isPresent());
                assertThat(election.win()).isFalse();
                assertThat(election.leader()).contains(Home.thisHost() + ":" + folder.resolve("a"));
            }
            assertThat(election.win()).isTrue();
            administer("UPDATE " + prefix + "a.leadership SET term = term + 1");
            await().untilTrue(deposed);
        }
    }
}
