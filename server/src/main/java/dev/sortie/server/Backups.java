package dev.sortie.server;

import dev.sortie.files.Home;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.BackupReport;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Result;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.model.state.StoredRun;
import dev.sortie.scheduler.Scheduler;
import dev.sortie.server.config.ConfigReader;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.spec.storage.ObjectStoreType;
import dev.sortie.store.Store;
import dev.sortie.store.StoreLocation;
import dev.sortie.store.backup.Backup;
import dev.sortie.store.backup.BackupManifest;
import dev.sortie.store.backup.Restore;
import dev.sortie.store.database.Election;
import dev.sortie.store.records.ChangeWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Backs up and restores the store that a home's config names. Neither goes through a server. */
final class Backups {
    private static final long POLL_MILLIS = 100;

    private Backups() {}

    static BackupReport take(Home home, Path folder) throws IOException, SQLException {
        if (!Files.isDirectory(home.root())) {
            throw SortieException.badInput("there is nothing to back up: " + home.root() + " does not exist");
        }
        home.checkOwner();
        try (StoreLocation location = open(home)) {
            return report(folder, Backup.take(location, folder), List.of());
        }
    }

    static BackupReport restore(Home home, Path folder) throws IOException, InterruptedException, SQLException {
        var restore = new Restore(folder);
        try (var lock = new HomeLock(home)) {
            if (!lock.acquire()) {
                throw SortieException.badInput(
                        "a server runs for " + home.root() + "; stop it with 'sortie server stop' before a restore");
            }
            try (StoreLocation location = open(home);
                    var election = new Election(location.database(), home, Watchdog::haltAsDeposed)) {
                location.database().prepareElection();
                while (!election.win()) {
                    if (election.leader().isPresent()) {
                        throw SortieException.badInput("the server of "
                                + election.leader().get() + " leads " + location.database()
                                + "; a restore needs an empty database that no server uses");
                    }
                    Thread.sleep(POLL_MILLIS);
                }
                return report(folder, restore.manifest(), restore.into(location, Backups::cancelUnfinished));
            }
        }
    }

    private static StoreLocation open(Home home) throws IOException {
        Server.useScratch(home);
        return StoreLocation.open(home, ConfigReader.read(home).store(), ObjectStoreType::open);
    }

    /**
     * Tasks went on after the backup, and the original may still be running them, so a copy neither adopts nor repeats
     * them unasked. The effects are dropped: no node hears of this.
     */
    private static List<RunId> cancelUnfinished(Store store) throws SQLException {
        var cancelled = new ArrayList<RunId>();
        var loadedRuns = new LoadedRuns(store);
        var stopped = new Failure(Failure.Kind.STOPPED, "was running when the backup was taken");
        long now = System.currentTimeMillis();
        try (var writer = new ChangeWriter(store.database(), (run, task) -> false)) {
            for (RunRecord record : store.runs().unfinished()) {
                StoredRun run = store.runs().load(record, loadedRuns.get(record).graph());
                var scheduler = new Scheduler();
                scheduler.restore(run, now);
                scheduler.cancel(record.id(), null, now);
                for (Attempt attempt : run.live()) {
                    scheduler.observe(
                            new Observation.Ended(
                                    attempt.id(), Result.failed(attempt.node(), stopped), Integer.MAX_VALUE),
                            now);
                }
                writer.commit(scheduler.decide(now).changes());
                if (record.state() == RunState.RUNNING) {
                    cancelled.add(record.id());
                }
            }
        }
        return cancelled;
    }

    private static BackupReport report(Path folder, BackupManifest manifest, List<RunId> cancelled) {
        return new BackupReport(
                folder.toString(), manifest.takenAt(), manifest.runs(), manifest.files(), manifest.bytes(), cancelled);
    }
}
