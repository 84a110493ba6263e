package dev.sortie.server.storage;

import dev.sortie.files.Blobs;
import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.runner.shell.Programs;
import dev.sortie.spec.storage.Storage;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the files of {@code git+URL[#REF]} with the user's own git, so that their keys and credential helpers work. */
final class Git {
    private static final Duration LIMIT = Duration.ofHours(1);
    private static final String FIRST_REQUEST = "/info/refs?service=git-upload-pack";

    record Checkout(Tree files, String commit) {}

    private final Path folder;
    private final Map<String, String> environment;
    private final @Nullable Function<String, Storage> guarded;

    private Git(Path folder, Map<String, String> environment, @Nullable Function<String, Storage> guarded) {
        this.guarded = guarded;
        this.folder = folder;
        this.environment = environment;
    }

    /** {@code guarded} opens an address so that it follows only the redirects that are allowed; with null, git follows any. */
    static Checkout fetch(
            String source,
            Path scratch,
            Map<String, String> environment,
            @Nullable Function<String, Storage> guarded,
            Blobs blobs,
            TransferMeter meter)
            throws IOException {
        String[] parts = source.substring("git+".length()).split("#|(?<=\\.git)@", 2);
        String ref = parts.length == 2 ? parts[1] : "HEAD";
        if (!ref.matches("\\w[\\w./+@-]*") || !Address.parse(parts[0]).scheme().matches("https?|ssh|file")) {
            throw SortieException.badInput(
                    "write it as git+https://HOST/REPOSITORY#REF, where REF is a branch, a tag or a commit");
        }
        Path folder = Files.createTempDirectory(scratch, "git");
        try {
            return new Git(folder, environment, guarded).checkOut(parts[0], ref, blobs, meter);
        } finally {
            Disk.delete(folder);
        }
    }

    /** Git can only follow all redirects or none. So where they are limited it follows none, and is told where they end. */
    private String fetchRedirected(String url, String ref) throws IOException {
        try {
            return fetchFrom(url, ref);
        } catch (IOException refused) {
            String moved = guarded == null ? url : destination(url, guarded);
            if (moved.equals(url)) {
                throw refused;
            }
            return fetchFrom(moved, ref);
        }
    }

    private static String destination(String url, Function<String, Storage> open) {
        String asked = url.replaceAll("/+$", "") + FIRST_REQUEST;
        try (Storage storage = open.apply(asked)) {
            String end = storage.destination().map(URI::toString).orElse(asked);
            return end.equals(asked) || !end.endsWith(FIRST_REQUEST)
                    ? url
                    : end.substring(0, end.length() - FIRST_REQUEST.length());
        } catch (IOException e) {
            // Git has met the same failure, and says more about it.
            return url;
        }
    }

    /** Returns a name for the commit. */
    private String fetchFrom(String url, String ref) throws IOException {
        try {
            git("fetch", "-q", "--depth=1", "--", url, ref);
            return "FETCH_HEAD";
        } catch (IOException e) {
            // A shortened commit can't be asked for by name, and some servers refuse a whole one.
            if (!ref.matches("[0-9a-f]{4,64}")) {
                throw e;
            }
            git("fetch", "-q", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*");
            return ref;
        }
    }

    private Checkout checkOut(String url, String ref, Blobs blobs, TransferMeter meter) throws IOException {
        git("init", "-q");
        if (guarded != null) {
            git("config", "http.followRedirects", "false");
        }
        String commit = git("rev-parse", "--verify", fetchRedirected(url, ref) + "^{commit}");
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
        if (guarded != null) {
            // Git LFS would fetch from whatever address the repository gives.
            builder.environment().put("GIT_LFS_SKIP_SMUDGE", "1");
        }
        return Programs.output(builder, LIMIT);
    }
}
