package dev.sortie.server;

import dev.sortie.files.Build;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.ApiError;
import dev.sortie.model.api.ServerStatus;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.server.http.Http;
import dev.sortie.server.service.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The API and its address, which stay the same whether the server works, stands by or waits for its store. */
final class ApiServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ApiServer.class);

    /** One of the two is null. */
    private record State(
            @Nullable Services services, @Nullable String refusal) {}

    private final Home home;
    private final boolean background;
    private final String host = Home.thisHost();
    private final String token;
    private final Http http;
    private volatile State state = new State(null, "the server is starting");
    private boolean announced;
    private boolean closed;

    ApiServer(Home home, Supplier<ServerConfig> config, boolean background, Runnable stop) throws IOException {
        this.home = home;
        this.background = background;
        token = Secret.random().reveal();
        http = new Http(this::services, token, config, this::status, stop);
    }

    synchronized void serve(Services services) throws IOException {
        state = new State(services, null);
        announce();
        LOG.info("Serving {} at {}", home.root(), http.publicUrl());
    }

    /** Answers every request but those for the status and to stop with this. */
    synchronized void refuse(String why) {
        if (closed || why.equals(state.refusal())) {
            return;
        }
        change(why);
        LOG.info("Not serving: {}", why);
        try {
            announce();
        } catch (IOException e) {
            LOG.warn("The server's status is out of date: {}", Disk.describe(e, home.root()));
        }
    }

    /** Whether clients have been given the address. */
    synchronized boolean announced() {
        return announced;
    }

    Duration idleFor() {
        return http.idleFor();
    }

    private Services services() {
        State now = state;
        if (now.services() == null) {
            throw SortieException.unavailable(String.valueOf(now.refusal()));
        }
        return now.services();
    }

    private ServerStatus status() {
        return new ServerStatus(
                ProcessHandle.current().pid(),
                http.url(),
                host,
                Build.version(),
                background,
                Build.time(),
                state.refusal());
    }

    private void change(String refusal) {
        Services before = state.services();
        state = new State(null, refusal);
        if (before != null) {
            before.notifier().stop();
        }
    }

    private void announce() throws IOException {
        Disk.publish(home.addressFile(), 0600, Json.write(new Home.Address(status(), token)));
        announced = true;
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            try (http) {
                Files.deleteIfExists(home.addressFile());
                change(ApiError.STOPPING);
            }
        }
    }
}
