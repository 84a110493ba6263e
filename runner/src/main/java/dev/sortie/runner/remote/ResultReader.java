package dev.sortie.runner.remote;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Tree;
import dev.sortie.runner.shell.Tar;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Takes attempts' logs, metrics and chosen files out of tar streams, and passes over all else. */
final class ResultReader implements Tar.Reader {
    private record Chosen(AttemptResults attempt, NodeFile file) {}

    private final List<AttemptResults> attempts;
    private final Map<String, Path> logs = new LinkedHashMap<>();
    private final Map<String, Chosen> chosen = new LinkedHashMap<>();
    private final Map<String, Tree.Entry> arrived = new HashMap<>();
    private final List<NodeFile> files = new ArrayList<>();

    /** Logs and metrics are taken if they are among {@code listed}, and not empty. */
    ResultReader(List<AttemptResults> attempts, Map<String, NodeFile> listed) {
        this.attempts = attempts;
        for (AttemptResults attempt : attempts) {
            Map.of(
                            NodeFolder.log(attempt.launch),
                            attempt.launch.log(),
                            NodeFolder.metrics(attempt.launch),
                            attempt.launch.metrics())
                    .forEach((name, copy) -> {
                        NodeFile found = listed.get(name);
                        if (found != null && found.size() > 0) {
                            logs.put(name, copy);
                            files.add(found);
                        }
                    });
            attempt.chosen().forEach(it -> chosen.put(it.name(), new Chosen(attempt, it)));
            files.addAll(attempt.chosen());
        }
    }

    /** All that it waits for. */
    List<NodeFile> files() {
        return files;
    }

    boolean isLarge(NodeFile file) {
        return file.size() >= LargeFiles.FROM_BYTES && chosen.containsKey(file.name());
    }

    void fetch(NodeFile file, LargeFiles large) throws IOException {
        AttemptResults attempt = requireNonNull(chosen.get(file.name())).attempt();
        arrived.put(
                file.name(),
                new Tree.Entry(
                        attempt.path(file), large.fetch(file, attempt.launch.blobs()), file.size(), file.mode()));
    }

    @Override
    public void read(TarArchiveInputStream tar) throws IOException {
        for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
            String name = entry.getName().replaceAll("/$", "");
            Path log = logs.get(name);
            Chosen wanted = chosen.get(name);
            if (log != null) {
                LiveLogs.replace(log, tar);
            } else if (wanted != null && !arrived.containsKey(name)) {
                Tree.Entry found = Tar.read(
                        entry,
                        tar,
                        wanted.attempt().path(wanted.file()),
                        arrived,
                        wanted.attempt().launch.blobs());
                if (found != null) {
                    arrived.put(name, found);
                }
            }
        }
    }

    /** Drops what came in a stream that has turned out to be spoilt. */
    void forget(Collection<String> names) {
        names.forEach(arrived::remove);
    }

    /** Hands the attempts what has arrived, once that is stored for certain. */
    void finish() throws IOException {
        if (!arrived.isEmpty()) {
            attempts.get(0).launch.blobs().flush();
        }
        attempts.forEach(it -> it.take(arrived));
    }
}
