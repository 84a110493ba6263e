package dev.sortie.spec.config;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Home;
import dev.sortie.model.config.Config;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** What a server gives to all its pools and storages. */
public final class ServerContext {
    private final Home home;
    private final Home nodeHome;
    private final String homeId;
    private final String machine;
    private final Supplier<Config> config;
    private final Map<Class<?>, Object> shared = new HashMap<>();

    public ServerContext(Home home, Home nodeHome, String homeId, Supplier<Config> config) throws IOException {
        machine = Home.thisHost();
        this.home = home;
        this.nodeHome = nodeHome;
        this.homeId = homeId;
        this.config = config;
    }

    public Home home() {
        return home;
    }

    /** The home that holds what nodes work with. After a takeover it is that of the server that led before. */
    public Home nodeHome() {
        return nodeHome;
    }

    /** Tells this installation from others on the same nodes and accounts. */
    public String homeId() {
        return homeId;
    }

    /** The name of the server's own machine. */
    public String machine() {
        return machine;
    }

    /** The latest. */
    public Config config() {
        return config.get();
    }

    /** The server's one object of a class, such as its SSH connections, made on first use. */
    public synchronized <T> T shared(Class<T> type, Supplier<T> make) {
        // Not computeIfAbsent, since making one object may ask for another.
        if (!shared.containsKey(type)) {
            shared.put(type, make.get());
        }
        return type.cast(requireNonNull(shared.get(type)));
    }
}
