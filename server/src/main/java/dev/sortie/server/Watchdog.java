package dev.sortie.server;

import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.server.app.ServerComponents;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a server let go of the nodes before another can take over. A back end acts by itself, and would end its
 * successor's slots as idle ones. This has a thread of its own, since every other may be waiting for the database.
 */
final class Watchdog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
    private static final long POLL_MILLIS = 50;

    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("watchdog"));
    private volatile boolean barked;

    Watchdog(ServerComponents components, ApiServer apiServer) {
        if (components.store().database().shared()) {
            var unused = thread.scheduleWithFixedDelay(
                    () -> check(components, apiServer), 0, POLL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    static void haltAsDeposed() {
        halt("Another server has taken over");
    }

    /** Whether the services have been stood down, and must be closed. */
    boolean tripped() {
        return barked;
    }

    private void check(ServerComponents components, ApiServer apiServer) {
        if (components.store().database().leadExpired()) {
            halt("This server was held up for longer than 'store.takeover_after', so another may have taken over");
        }
        try {
            components.store().database().requireLead();
        } catch (Outage e) {
            thread.shutdown();
            components.loop().standDown();
            apiServer.refuse(SortieException.waitingFor(e));
            barked = true;
        }
    }

    /** It is too late for an orderly stop, which tidies up on the nodes. */
    private static void halt(String why) {
        LOG.error("{}. Stopping; tasks that are running go on", why);
        Runtime.getRuntime().halt(3);
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
