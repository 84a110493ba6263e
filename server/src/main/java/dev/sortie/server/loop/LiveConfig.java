package dev.sortie.server.loop;

import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.importers.nmtwizard.NmtService;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;
import dev.sortie.server.config.ConfigReader;
import dev.sortie.spec.config.ImportedPools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The config in force. An edit that can't be used leaves the last good config in force, and is reported. */
public final class LiveConfig implements Supplier<Config> {
    private final Home home;
    private volatile Config config;
    private String stamp;
    private String servicesStamp = "";
    private volatile @Nullable String error;

    public LiveConfig(Home home) {
        this.home = home;
        stamp = stamp();
        config = ConfigReader.read(home);
        servicesStamp = servicesStamp();
    }

    @Override
    public Config get() {
        return config;
    }

    /** What is wrong with the file, if anything. */
    public Optional<String> error() {
        return Optional.ofNullable(error);
    }

    /** Reads the file again if it has changed. */
    public synchronized void refresh() {
        String now = stamp();
        String services = servicesStamp();
        if (now.equals(stamp) && services.equals(servicesStamp)) {
            return;
        }
        stamp = now;
        servicesStamp = services;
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

    private String servicesStamp() {
        var all = new StringBuilder();
        try {
            for (Path file : config.nmtWizard() == null ? List.<Path>of() : NmtService.files(config.nmtWizard())) {
                all.append(file).append(Stat.of(file).map(Stat::stamp).orElse(""));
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
