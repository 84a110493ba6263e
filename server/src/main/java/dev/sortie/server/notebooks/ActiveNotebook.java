package dev.sortie.server.notebooks;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.AttemptId;
import dev.sortie.model.plan.Service;
import dev.sortie.model.state.Attempt;
import dev.sortie.pool.PoolHost;
import dev.sortie.pool.Tunnel;
import dev.sortie.runner.script.ServicePorts;
import dev.sortie.server.launch.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A notebook whose run has not ended: its proxies, where it listens, and how long it has been idle. */
final class ActiveNotebook implements AutoCloseable {
    private record Place(AttemptId attempt, PoolHost host, ServicePorts.Found found) {}

    final Run run;
    final Service service;
    final Map<Integer, NotebookProxy> proxies = new ConcurrentHashMap<>();
    final IdleClock clock;
    final AtomicBoolean beingLookedAt = new AtomicBoolean();
    private volatile @Nullable Place place;
    private volatile boolean ready;

    ActiveNotebook(Run run) {
        this.run = run;
        service = run.plan().service().orElseThrow();
        clock = new IdleClock(service.idleSeconds(), System.nanoTime());
    }

    boolean ready() {
        return ready;
    }

    NotebookProxy.Target target(int port, Predicate<String> admits) {
        return new NotebookProxy.Target() {
            @Override
            public boolean admits(String key) {
                return admits.test(key);
            }

            @Override
            public Tunnel open() throws IOException {
                return connect(port);
            }

            @Override
            public Optional<String> authorization() {
                return Optional.of(token()).filter(it -> service.jupyter() && port == mainPort());
            }

            @Override
            public void used() {
                clock.used(System.nanoTime());
            }
        };
    }

    /** It has no running attempt. */
    void markNotRunning() {
        place = null;
        ready = false;
        clock.used(System.nanoTime());
    }

    /** Finds out how its running attempt is, and tells whether it is to be stopped. */
    boolean check(Attempt attempt, PoolHost host, Path log) throws IOException {
        Place known = place;
        if (known == null || !known.attempt().equals(attempt.id())) {
            markNotRunning();
            place = ServicePorts.read(log)
                    .map(it -> new Place(attempt.id(), host, it))
                    .orElse(null);
        }
        if (place != null && (!ready || clock.needsCheck(System.nanoTime()))) {
            ask(host);
        }
        return clock.expired(System.nanoTime());
    }

    private void ask(PoolHost host) {
        TunnelHttpClient client = requireNonNull(proxies.get(mainPort())).client();
        try {
            if (service.jupyter()) {
                NotebookProbe.quietFor(client, token()).ifPresent(it -> clock.used(System.nanoTime() - it.toNanos()));
            } else if (!ready) {
                NotebookProbe.answers(client);
            }
            if (!ready) {
                clock.used(System.nanoTime());
            }
            ready = true;
        } catch (IOException e) {
            // A kernel may be at work on a node that can't be asked.
            host.probe().join();
            if (!host.answers()) {
                clock.used(System.nanoTime());
            }
        }
    }

    private Tunnel connect(int port) throws IOException {
        Place now = place;
        if (now == null) {
            throw new IOException("it has not started; 'sortie why " + run.id() + "' says why");
        }
        return now.host().connect(now.found().host(), now.found().ports().getOrDefault(port, 0));
    }

    private int mainPort() {
        return service.ports().get(0).number();
    }

    private String token() {
        return "token " + run.environment().get(Service.JUPYTER_TOKEN);
    }

    @Override
    public void close() {
        proxies.values().forEach(NotebookProxy::close);
    }
}
