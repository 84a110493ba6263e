package dev.sortie.server.cleanup;

import dev.sortie.model.Threads;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.model.config.TeamConfig;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.server.access.Accounts;
import dev.sortie.store.Store;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes runs as they outlive the config's {@code retention}, and then what they alone needed. */
public final class RetentionCleanup implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RetentionCleanup.class);
    private static final Duration RAREST = Duration.ofHours(1);

    private final Supplier<Config> config;
    private final Store store;
    private final GarbageCollector collector;
    private final Accounts accounts;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("retention"));
    private Instant lookedAt = Instant.EPOCH;

    public RetentionCleanup(Supplier<Config> config, Store store, GarbageCollector collector, Accounts accounts) {
        this.config = config;
        this.store = store;
        this.collector = collector;
        this.accounts = accounts;
        var unused = thread.scheduleWithFixedDelay(this::removeExpired, 1, 1, TimeUnit.SECONDS);
    }

    private void removeExpired() {
        Config now = config.get();
        Optional<Duration> shortest = Stream.concat(
                        Stream.of(now.server().retention()),
                        now.teams().values().stream().map(TeamConfig::retention))
                .flatMap(it -> Stream.concat(Stream.ofNullable(it.runs()), Stream.ofNullable(it.undelivered())))
                .min(Comparator.naturalOrder());
        if (shortest.isEmpty()
                || Instant.now().isBefore(lookedAt.plus(Collections.min(List.of(RAREST, shortest.get()))))) {
            return;
        }
        lookedAt = Instant.now();
        try {
            List<RunRecord> old =
                    store.runs().all().stream().filter(it -> isExpired(it, now)).toList();
            for (RunRecord run : old) {
                collector.forget(run.id(), true);
                accounts.audit("(retention)", "remove run", run.id().text());
            }
            if (!old.isEmpty()) {
                collector.collect(null);
            }
        } catch (IOException | RuntimeException e) {
            LOG.warn("Old runs were not removed in full: {}", e.getMessage());
        }
    }

    private boolean isExpired(RunRecord run, Config now) {
        if (run.state() == RunState.RUNNING || collector.active(run.id())) {
            return false;
        }
        ServerConfig.Retention rule = Optional.ofNullable(
                        now.teams().get(run.terms().owner().team()))
                .map(TeamConfig::retention)
                .orElse(now.server().retention());
        Duration age = store.deliveries().undelivered(run.id()) > 0 ? rule.undelivered() : rule.runs();
        return age != null && run.endedAt() + age.toMillis() < System.currentTimeMillis();
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
