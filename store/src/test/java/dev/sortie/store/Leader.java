package dev.sortie.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.config.StoreConfig;
import dev.sortie.model.state.Change;
import dev.sortie.store.database.Election;
import dev.sortie.store.records.ChangeWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/** A home that leads its database, as a server would. */
final class Leader implements AutoCloseable {
    final StoreLocation location;
    private final Election election;
    private Store store;

    Leader(Path home, StoreConfig config) throws IOException, SQLException {
        location = places(home, config);
        election = new Election(location.database(), new Home(home), () -> {});
        assertThat(election.win()).isTrue();
    }

    static StoreLocation places(Path home, StoreConfig config) throws IOException, SQLException {
        StoreLocation location = StoreLocation.open(new Home(Disk.folder(home)), config, bucket -> {
            throw new AssertionError("the config names no bucket");
        });
        location.database().prepareElection();
        return location;
    }

    Store store() throws IOException, SQLException {
        store = store == null ? Store.open(location) : store;
        return store;
    }

    void commit(Change... changes) throws IOException, SQLException {
        try (var writer = new ChangeWriter(store().database(), (run, task) -> true)) {
            writer.commit(List.of(changes));
        }
    }

    @Override
    public void close() throws SQLException {
        election.close();
        location.close();
    }
}
