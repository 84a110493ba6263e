package dev.sortie.store;

import dev.sortie.files.Home;
import java.io.IOException;
import java.sql.SQLException;

/**
 * Everything that a server keeps.
 *
 * @param id random text that tells this store's folders and containers on a node from those of any other
 * @param nodeHome holds the logs, and the runners of nodes that see the server's disk. With SQLite it is the
 *     server's home; with PostgreSQL it is in the store's folder, where the next leader finds it.
 */
public record Store(
        String id,
        Home nodeHome,
        Database database,
        RunStore runs,
        TaskStore tasks,
        DeliveryStore deliveries,
        BlobStore blobs,
        RunFiles files,
        AccountStore accounts,
        Grants grants,
        UsageStore usage,
        MachineStore machines) {

    /** Brings the schema up to date and takes the store into use, until the places are closed. For the leader only. */
    public static Store open(Places places) throws IOException, SQLException {
        places.database().migrateTo(Migrations.LATEST);
        Restore.refuseUnfinished(places.database());
        return of(places);
    }

    static Store of(Places places) throws IOException {
        Database database = places.database();
        String id = places.claim();
        return new Store(
                id,
                places.nodeHome(),
                database,
                new RunStore(database),
                new TaskStore(database),
                new DeliveryStore(database),
                new BlobStore(places.folder(), places.bucket(), Removals.of(database)),
                new RunFiles(places.runs(), places.bucket(), database),
                new AccountStore(database),
                new Grants(database),
                new UsageStore(database),
                new MachineStore(database));
    }
}
