package dev.sortie.server.remote;

import dev.sortie.backend.Programs;
import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Takes the files of {@code git+URL[#REF]} with the user's own git, so that their keys and credential helpers work. */
final class Git {
    private static final Duration LIMIT = Duration.ofHours(1);

    record Checkout(Tree files, String commit) {}

    private final Path folder;
    private final Map<String, String> environment;

    private Git(Path folder, Map<String, String> environment) {
        this.folder = folder;
        this.environment = environment;
    }

    static Checkout fetch(String source, Path scratch, Map<String, String> environment, Blobs blobs, Meter meter)
            throws IOException {
        String[] parts = source.substring("git+".length()).split("#|(?<=\\.git)@", 2);
        String ref = parts.length == 2 ? parts[1] : "HEAD";
        if (!ref.matches("\\w[\\w./+@-]*") || !Address.parse(parts[0]).scheme().matches("https?|ssh|file")) {
            throw SortieException.badInput(
                    "write it as git+https://HOST/REPOSITORY#REF, where REF is a branch, a tag or a commit");
        }
        Path folder = Files.createTempDirectory(scratch, "git");
        try {
            return new Git(folder, environment).checkOut(parts[0], ref, blobs, meter);
        } finally {
            Disk.delete(folder);
        }
    }

    private Checkout checkOut(String url, String ref, Blobs blobs, Meter meter) throws IOException {
        git("init", "-q");
        String fetched = "FETCH_HEAD";
        try {
            git("fetch", "-q", "--depth=1", "--", url, ref);
        } catch (IOException e) {
            // A shortened commit can't be asked for by name, and some servers refuse a whole one.
            if (!ref.matches("[0-9a-f]{4,64}")) {
                throw e;
            }
            git("fetch", "-q", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*");
            fetched = ref;
        }
        String commit = git("rev-parse", "--verify", fetched + "^{commit}");
        git("-c", "core.autocrlf=false", "checkout", "-q", "--detach", commit);
        var found = new ArrayList<Walker.Found>();
        Walker.walk(
                Walker.find(folder, "", false).orElseThrow(),
                true,
                it -> !it.path().equals(".git"),
                found::add);
        meter.add(found.stream()
                .mapToLong(it -> it.stat().isFile() ? it.stat().size() : 0)
                .sum());
        var entries = new ArrayList<Tree.Entry>();
        for (Walker.Found file : found) {
            entries.add(file.entry(it -> blobs.add(it.file(), true)));
        }
        return new Checkout(Archives.contained(new Tree(entries)), commit);
    }

    private String git(String... arguments) throws IOException {
        var builder = new ProcessBuilder(Stream.concat(Stream.of("git"), Arrays.stream(arguments))
                        .toList())
                .directory(folder.toFile());
        builder.environment().putAll(environment);
        builder.environment().keySet().removeAll(Set.of("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"));
        builder.environment().put("GIT_TERMINAL_PROMPT", "0");
        return Programs.output(builder, LIMIT);
    }
}
