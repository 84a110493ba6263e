package dev.sortie.server;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps every other server out of a home. */
final class HomeLock implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HomeLock.class);
    private static final int TRIES = 10;

    private final Home home;
    private final String host = Home.thisHost();
    private final FileChannel file;

    HomeLock(Home home) throws IOException {
        this.home = home;
        home.claim();
        file = FileChannel.open(home.lockFile(), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    /** A client holds the lock for an instant to see whether a server does, so one refusal settles nothing. */
    boolean acquire() throws IOException, InterruptedException {
        for (int i = 0; i < TRIES; i++) {
            if (file.tryLock() != null) {
                Files.deleteIfExists(home.addressFile());
                return true;
            }
            Thread.sleep(5);
        }
        return false;
    }

    /** Another host may be writing the database by now, so this one must not touch it even to close it. */
    void haltIfLost() {
        try {
            if (!home.owner().equals(Optional.of(host))) {
                LOG.error("{} was removed or taken over by another host", home.root());
                Runtime.getRuntime().halt(3);
            }
        } catch (IOException e) {
            LOG.warn("Can't tell who owns the home: {}", Disk.describe(e, home.root()));
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
