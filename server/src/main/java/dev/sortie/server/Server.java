package dev.sortie.server;

import dev.sortie.files.Build;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Json;
import dev.sortie.model.api.ServerStatus;
import dev.sortie.server.http.Http;
import dev.sortie.server.loop.LiveConfig;
import dev.sortie.server.service.Services;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the server of a home until it is stopped, loses the home, or, in the background, has nothing to do. */
final class Server {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);
    private static final int LOCK_TRIES = 10;

    private final Home home;
    private final boolean background;
    private final CountDownLatch stopAsked = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);

    Server(Home home, boolean background) {
        this.home = home;
        this.background = background;
    }

    /** False if another server has the home. */
    boolean run() throws IOException, InterruptedException, SQLException {
        try (FileChannel lock = openLock()) {
            if (!acquire(lock)) {
                return false;
            }
            Files.deleteIfExists(home.addressFile());
            serve();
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

    private FileChannel openLock() throws IOException {
        home.claim();
        return FileChannel.open(home.lockFile(), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    /** A client holds the lock for an instant to see whether a server does, so one refusal settles nothing. */
    private static boolean acquire(FileChannel lock) throws IOException, InterruptedException {
        for (int i = 0; i < LOCK_TRIES; i++) {
            if (lock.tryLock() != null) {
                return true;
            }
            Thread.sleep(5);
        }
        return false;
    }

    private void serve() throws IOException, InterruptedException, SQLException {
        // SQLite unpacks its library here rather than in /tmp, which clusters mount noexec and a kill would litter.
        Path scratch = home.root().resolve("tmp");
        Disk.delete(scratch);
        System.setProperty("org.sqlite.tmpdir", Disk.privateFolder(scratch).toString());

        var config = new LiveConfig(home);
        String host = Home.thisHost();
        byte[] secret = new byte[32];
        new SecureRandom().nextBytes(secret);
        String token = HexFormat.of().formatHex(secret);
        var status = new CompletableFuture<ServerStatus>();
        try (var services = Services.start(
                        home, config, Store.open(home, config.get().store().path()));
                var http = new Http(services, token, config.get().port(), status::join, stopAsked::countDown)) {
            status.complete(new ServerStatus(
                    ProcessHandle.current().pid(), http.url(), host, Build.version(), background, Build.time()));
            Disk.publish(home.addressFile(), 0600, Json.write(new Home.Address(status.join(), token)));
            LOG.info("Serving {} at {}", home.root(), http.url());
            while (!stopAsked.await(1, TimeUnit.SECONDS)) {
                checkOwner(host);
                services.pools().refresh();
                if (background && http.idleFor().compareTo(config.get().idleExit()) > 0 && services.idle()) {
                    break;
                }
            }
            LOG.info("Stopping; tasks that are running go on");
            Files.deleteIfExists(home.addressFile());
            services.pulse().stop();
        }
    }

    /** Another host may be writing the database by now, so this one must not touch it even to close it. */
    private void checkOwner(String host) {
        try {
            if (!home.owner().equals(Optional.of(host))) {
                LOG.error("{} was removed or taken over by another host", home.root());
                Runtime.getRuntime().halt(3);
            }
        } catch (IOException e) {
            LOG.warn("Can't tell who owns the home: {}", Disk.describe(e, home.root()));
        }
    }
}
