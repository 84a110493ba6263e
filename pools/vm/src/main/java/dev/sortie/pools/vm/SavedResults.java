package dev.sortie.pools.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Disk;
import dev.sortie.model.config.Secret;
import dev.sortie.runner.remote.SavedArchive;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one machine saves to its storage when it ends itself; {@code leave.sh} writes it. */
final class SavedResults {
    private static final Logger LOG = LoggerFactory.getLogger(SavedResults.class);
    private static final int MOST_PARTS = 16;
    private static final String WHOLE = "whole";

    private record Seal(int parts, long at) {}

    private final ShutdownStorages shutdownStorages;
    private final @Nullable String address;
    private final String machine;
    private final Path file;
    private @Nullable SavedArchive archive;

    /** With no {@code address} nothing is ever saved. */
    SavedResults(ShutdownStorages shutdownStorages, @Nullable String address, String machine, Path folder) {
        this.shutdownStorages = shutdownStorages;
        this.address = address;
        this.machine = machine;
        file = folder.resolve("saved.gz");
    }

    /** A line for each object, with its name and where to send it. */
    Secret uploadAddresses() throws IOException {
        var lines = new StringBuilder();
        for (int i = 0; address != null && i <= MOST_PARTS; i++) {
            String name = i < MOST_PARTS ? part(i) : WHOLE;
            lines.append(name)
                    .append(' ')
                    .append(shutdownStorages
                            .at(address)
                            .uploadAddress(machine + "/" + name)
                            .reveal())
                    .append('\n');
        }
        return new Secret(lines.toString());
    }

    /** Throws if the storage can't say whether there is one. */
    synchronized Optional<SavedArchive> archive() throws IOException {
        int parts = archive != null ? 0 : seal().map(Seal::parts).orElse(0);
        if (parts > 0) {
            Disk.privateFolder(Disk.parent(file));
            try (OutputStream out = Files.newOutputStream(file)) {
                for (int i = 0; i < parts; i++) {
                    try (InputStream in = read(part(i)).orElseGet(InputStream::nullInputStream)) {
                        in.transferTo(out);
                    }
                }
            }
            try {
                archive = new SavedArchive(file);
            } catch (ZipException | EOFException e) {
                LOG.warn("What {} saved is damaged: {}", machine, e.toString());
            }
        }
        return Optional.ofNullable(archive);
    }

    /** Empties the machine's place in the storage, and tells when it last saved there. */
    Optional<Long> clear() {
        try {
            Optional<Long> at = seal().map(Seal::at);
            if (address != null) {
                shutdownStorages.at(address).deleteAll(machine + "/");
            }
            return at;
        } catch (IOException e) {
            LOG.warn("Anything in {}/{} is left there: {}", address, machine, e.getMessage());
            return Optional.empty();
        }
    }

    private Optional<Seal> seal() throws IOException {
        try (InputStream in = read(WHOLE).orElseGet(InputStream::nullInputStream)) {
            Matcher said = Pattern.compile("(\\d{1,2}) (\\d{1,12})\n").matcher(new String(in.readNBytes(100), UTF_8));
            return said.matches()
                    ? Optional.of(new Seal(Integer.parseInt(said.group(1)), Long.parseLong(said.group(2)) * 1000))
                    : Optional.empty();
        }
    }

    private Optional<InputStream> read(String name) throws IOException {
        return address == null ? Optional.empty() : shutdownStorages.at(address).read(machine + "/" + name);
    }

    private static String part(int number) {
        return String.format(Locale.ROOT, "%02d", number);
    }
}
