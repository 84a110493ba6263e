package dev.sortie.server.config;

import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.model.Plugins;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;
import dev.sortie.spec.config.ConfigSource;
import dev.sortie.spec.config.ImportedPools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The config in force. An edit that can't be used leaves the last good config in force, and is reported. */
public final class LiveConfig implements Supplier<Config> {
    private final Home home;
    private volatile Config config;
    private String stamp;
    private String sourcesStamp = "";
    private volatile @Nullable String error;

    public LiveConfig(Home home) {
        this.home = home;
        stamp = stamp();
        config = ConfigReader.read(home);
        sourcesStamp = sourcesStamp();
    }

    @Override
    public Config get() {
        return config;
    }

    /** The config as the file now has it. Refuses if that can't be used. */
    public Config requireGood() {
        refresh();
        String problem = error;
        if (problem != null) {
            throw SortieException.badInput(problem);
        }
        return config;
    }

    /** Reads the file again if it has changed. */
    public synchronized void refresh() {
        String now = stamp();
        String sources = sourcesStamp();
        if (now.equals(stamp) && sources.equals(sourcesStamp)) {
            return;
        }
        stamp = now;
        sourcesStamp = sources;
        try {
            Config next = ConfigReader.read(home);
            if (!next.store().samePlaces(config.store())
                    || !next.server().listening().equals(config.server().listening())) {
                throw SortieException.badInput(home.config()
                        + ": the server's 'host', 'port', 'auth' and 'tls', and all of 'store' but its 'limit' can't change under a running server; run 'sortie server stop'"
                        + (next.store().path().equals(config.store().path())
                                ? ""
                                : ", then move " + config.store().path() + " to "
                                        + next.store().path())
                        + ". Tasks go on meanwhile");
            }
            config = next;
            error = null;
        } catch (SortieException e) {
            error = e.getMessage();
        }
    }

    private String sourcesStamp() {
        var all = new StringBuilder();
        try {
            for (ConfigSource source : Plugins.all(ConfigSource.class)) {
                Path folder = config.sources().get(source.key());
                for (Path file : folder == null ? List.<Path>of() : source.files(folder)) {
                    all.append(file).append(Stat.of(file).map(Stat::stamp).orElse(""));
                }
            }
        } catch (IOException e) {
            all.append(e);
        }
        return all.toString();
    }

    private String stamp() {
        try {
            return Stat.of(home.config()).map(Stat::stamp).orElse("") + new ImportedPools(home).stamp();
        } catch (IOException e) {
            return e.toString();
        }
    }
}
