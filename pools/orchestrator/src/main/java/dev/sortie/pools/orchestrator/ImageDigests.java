package dev.sortie.pools.orchestrator;

import dev.sortie.files.Disk;
import dev.sortie.model.Hash;
import dev.sortie.model.ImageName;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What images' names stood for when a pool last ran them. A service can't be asked without starting a container. */
final class ImageDigests {
    private static final Logger LOG = LoggerFactory.getLogger(ImageDigests.class);
    private static final int MOST_KEPT = 1000;

    private final Path folder;
    private final Map<List<Object>, Set<String>> byRun = new LinkedHashMap<>();

    ImageDigests(Path folder) {
        this.folder = folder;
    }

    synchronized void saw(RunId run, String image, String digest) {
        if (byRun.computeIfAbsent(List.of(run, image), it -> new HashSet<>()).add(digest)) {
            try {
                Disk.folder(folder);
                Disk.publish(file(image), 0600, digest);
            } catch (IOException e) {
                LOG.warn("The digest of {} is not kept: {}", image, e.toString());
            }
        }
        if (byRun.size() > MOST_KEPT) {
            byRun.remove(byRun.keySet().iterator().next());
        }
    }

    /** A tag that moves is known only once the run itself has used it, and no tag is if it meant two images there. */
    synchronized List<String> of(RunId run, ImageName image, boolean alwaysPulled) {
        int at = image.version().indexOf('@');
        if (at >= 0) {
            return List.of(image.version().substring(at + 1));
        }
        Set<String> seen = byRun.get(List.of(run, image.toString()));
        if (seen != null) {
            return seen.size() == 1 ? List.copyOf(seen) : List.of();
        }
        try {
            return alwaysPulled || image.version().isEmpty() || image.version().equals(":latest")
                    ? List.of()
                    : List.of(Files.readString(file(image.toString())));
        } catch (IOException neverRun) {
            return List.of();
        }
    }

    private Path file(String image) {
        return folder.resolve(Hash.ofParts(List.of(image)).hex());
    }
}
