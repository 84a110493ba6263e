package dev.sortie.server;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.server.app.ServerComponents;
import dev.sortie.server.config.LiveConfig;
import dev.sortie.server.uploads.Uploads;
import dev.sortie.spec.storage.ObjectStoreType;
import dev.sortie.store.Store;
import dev.sortie.store.StoreLocation;
import dev.sortie.store.database.Election;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the server of a home until it is stopped, loses the home or the lead, or, in the background, has nothing to do.
 * It stands by while another server leads its database. When it can't confirm that it leads, it puts all work down, and
 * later takes it up from the store as a new server would.
 */
final class Server {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final long POLL_MILLIS = 250;

    private interface Step<T> {
        T run() throws IOException, SQLException;
    }

    private static final class StopAsked extends Exception {
        private static final long serialVersionUID = 1;
    }

    private final Home home;
    private final boolean background;
    private final HeapTrimmer heap = new HeapTrimmer();
    private final CountDownLatch stopAsked = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);

    Server(Home home, boolean background) {
        this.home = home;
        this.background = background;
    }

    /** False if another server has the home. */
    boolean run() throws IOException, InterruptedException, SQLException {
        try (HomeLock lock = new HomeLock(home)) {
            if (!lock.acquire()) {
                return false;
            }
            serve(lock);
            return true;
        } finally {
            stopped.countDown();
        }
    }

    /** Asks the server to stop, and waits for that. Tasks go on. */
    void stop() {
        stopAsked.countDown();
        try {
            stopped.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** SQLite unpacks its library there. */
    static void useScratch(Home home) throws IOException {
        System.setProperty(
                "org.sqlite.tmpdir", Disk.privateFolder(home.scratch()).toString());
    }

    private void serve(HomeLock lock) throws IOException, InterruptedException, SQLException {
        Disk.delete(home.scratch());
        useScratch(home);
        var config = new LiveConfig(home);
        try (var apiServer = new ApiServer(home, () -> config.get().server(), background, stopAsked::countDown)) {
            if (background) {
                ToolProvider.findFirst("sortie-shortcut")
                        .ifPresent(
                                it -> it.run(System.out, System.err, home.root().toString()));
            }
            new Lifetime(lock, config, apiServer).run();
        } catch (StopAsked e) {
            LOG.info("Stopping; tasks that are running go on");
        }
    }

    /** The stages between taking the home and giving it up. */
    private final class Lifetime {
        private final HomeLock lock;
        private final LiveConfig config;
        private final ApiServer apiServer;

        Lifetime(HomeLock lock, LiveConfig config, ApiServer apiServer) {
            this.lock = lock;
            this.config = config;
            this.apiServer = apiServer;
        }

        void run() throws IOException, InterruptedException, SQLException, StopAsked {

            try (StoreLocation location = retryingOutages(
                            () -> StoreLocation.open(home, config.get().store(), ObjectStoreType::open));
                    var election = new Election(location.database(), home, Watchdog::haltAsDeposed)) {
                standBy(location, election);
                Store store = retryingOutages(() -> Store.open(location));
                var uploads = new Uploads(store, () -> config.get().server().maxUpload());
                while (true) {
                    work(retryingOutages(() -> {
                        store.database().requireLead();
                        return ServerComponents.start(home, config, store, uploads);
                    }));
                }
            }
        }

        /** A server with the wrong file store is refused now, rather than when it is needed. */
        private void standBy(StoreLocation location, Election election)
                throws IOException, InterruptedException, SQLException, StopAsked {
            Step<Optional<String>> check = () -> {
                location.database().prepareElection();
                location.check();
                return election.leader();
            };
            Optional<String> leader = retryingOutages(check);
            while (!retryingOutages(election::win)) {
                if (!leader.equals(election.leader())) {
                    leader = retryingOutages(check);
                }
                if (leader.isPresent()) {
                    apiServer.refuse(SortieException.unavailable("this server stands by while the one of "
                            + leader.get() + " leads " + location.database() + "; use that one"));
                }
                pause(POLL_MILLIS);
            }
        }

        /** Returns when the lead is in doubt. */
        private void work(ServerComponents components)
                throws IOException, InterruptedException, SQLException, StopAsked {
            try (var watchdog = new Watchdog(components, apiServer);
                    components) {
                apiServer.serve(components);
                while (!watchdog.tripped()) {
                    try {
                        pause(1000);
                        components.tick();
                        heap.tick();
                        if (background
                                && !config.get().server().auth()
                                && apiServer
                                                .idleFor()
                                                .compareTo(config.get().server().idleExit())
                                        > 0
                                && components.idle()) {
                            throw new StopAsked();
                        }
                    } catch (StopAsked e) {
                        apiServer.close();
                        throw e;
                    }
                }
            }
        }

        /** A command that started the server is told of an outage at once; otherwise the server waits for its end. */
        private <T> T retryingOutages(Step<T> step) throws IOException, InterruptedException, SQLException, StopAsked {
            while (true) {
                try {
                    return step.run();
                } catch (Outage e) {
                    if (background && !apiServer.announced()) {
                        throw SortieException.unavailable(e.getMessage());
                    }
                    apiServer.refuse(SortieException.waitingFor(e));
                    pause(POLL_MILLIS);
                }
            }
        }

        private void pause(long millis) throws InterruptedException, StopAsked {
            if (stopAsked.await(millis, TimeUnit.MILLISECONDS)) {
                throw new StopAsked();
            }
            lock.haltIfLost();
        }
    }
}
