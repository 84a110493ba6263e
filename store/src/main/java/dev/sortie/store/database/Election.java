package dev.sortie.store.database;

import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Makes this process the leader of a database once no other is, and keeps it so until closed. The caller holds its
 * home's lock, which for SQLite settles the matter.
 */
public final class Election implements AutoCloseable {
    private static final int BEATS_PER_LEASE = 10;

    private final Database database;
    private final String home;
    private final String description;
    private final Runnable deposed;
    private final ScheduledExecutorService heart =
            Executors.newSingleThreadScheduledExecutor(Threads.named("heartbeat"));
    private Leadership.@Nullable Seen last;
    private long lastSince;
    private @Nullable String leader;
    private boolean won;

    /** {@code deposed} is called, on another thread, when another server is found to have taken over. */
    public Election(Database database, Home home, Runnable deposed) throws IOException {
        this.database = database;
        this.deposed = deposed;
        description = Home.thisHost() + ":" + home.root();
        this.home = description + ":" + home.id();
    }

    /** Takes one look, and the lead if it is free. Call this again while it is false or throws an {@link Outage}. */
    public boolean win() {
        if (!won) {
            won = database.leadership().map(this::tryToTake).orElse(true);
        }
        return won;
    }

    /** The host and home of another leader, once that has been seen to be alive. */
    public Optional<String> leader() {
        return Optional.ofNullable(leader);
    }

    private boolean tryToTake(Leadership leadership) {
        Leadership.Seen before = last;
        // Should this look fail, the wait starts anew: the leader could not send heartbeats either.
        last = null;
        Leadership.Seen seen = leadership.read();
        if (!seen.equals(before)) {
            lastSince = System.nanoTime();
            leader = before == null || seen.home() == null ? leader : seen.description();
        }
        // A leader of this very home is dead, since it would hold the home's lock.
        boolean free = seen.home() == null
                || seen.home().equals(home)
                || System.nanoTime() - lastSince > seen.lease().toNanos();
        if (free && leadership.take(seen, home, description)) {
            long pause = leadership.lease().toMillis() / BEATS_PER_LEASE;
            var unused =
                    heart.scheduleWithFixedDelay(() -> renewLease(leadership), pause, pause, TimeUnit.MILLISECONDS);
            return true;
        }
        last = seen;
        return false;
    }

    private void renewLease(Leadership leadership) {
        try {
            if (!leadership.renew() && !heart.isShutdown()) {
                heart.shutdown();
                deposed.run();
            }
        } catch (Outage ignored) {
            // The next beat tries again, and Database.requireLead gives the cause meanwhile.
        }
    }

    /** Lets a standby take over at once. Stop acting first. */
    @Override
    public void close() {
        heart.shutdown();
        try {
            database.leadership().filter(it -> won).ifPresent(Leadership::resign);
        } catch (Outage ignored) {
            // Then a standby waits for the lease to run out.
        }
    }
}
