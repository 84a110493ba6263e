package dev.sortie.spec.config;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.Stat;
import dev.sortie.model.SortieException;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** The pools that were made for other tools' files. Each is a file in the home, named after its content. */
public final class ImportedPools {
    private static final String ENDING = ".yaml";

    private final Path folder;

    public ImportedPools(Home home) {
        folder = home.root().resolve("pools");
    }

    /** The text may hold a password. */
    public void add(String name, String yaml) throws IOException {
        Disk.privateFolder(Disk.parent(folder));
        Disk.publish(Disk.privateFolder(folder).resolve(name + ENDING), 0600, yaml);
    }

    /** Removes those that are not needed, unless a run may be on its way to one. */
    public void retain(Set<String> needed) throws IOException {
        for (Path file : files()) {
            if (!needed.contains(name(file))
                    && Stat.of(file)
                            .filter(it -> !it.changedAfter(Instant.now().minus(Duration.ofHours(12))))
                            .isPresent()) {
                Files.delete(file);
            }
        }
    }

    /** Text that changes when they do. */
    public String stamp() throws IOException {
        return files().toString();
    }

    public Yaml.Mapping read() {
        try {
            Yaml.Mapping pools = Yaml.Mapping.empty(new SourceLocation(folder.toString(), 0));
            for (Path file : files()) {
                pools = pools.with(name(file), YamlReader.read(file, file.toString()));
            }
            return pools;
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, folder));
        }
    }

    private List<Path> files() throws IOException {
        return Disk.list(folder).stream()
                .filter(it -> it.toString().endsWith(ENDING))
                .toList();
    }

    private static String name(Path file) {
        return file.getFileName().toString().replace(ENDING, "");
    }
}
