package dev.sortie.cli.catalogue;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.Hash;
import dev.sortie.model.Label;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Operation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Keep named, versioned datasets.",
        mixinStandardHelpOptions = true,
        subcommands = {DataVerb.Add.class, DataVerb.Ls.class, DataVerb.Show.class, DataVerb.Get.class, DataVerb.Rm.class
        })
public final class DataVerb {

    @Command(name = "add", description = "Add a folder, a file, a URL or an S3 prefix as a dataset's newest version.")
    static final class Add extends Verb {
        @Parameters(index = "0", paramLabel = "NAME", description = "The dataset.")
        String name = "";

        @Parameters(index = "1", paramLabel = "SOURCE", description = "A path, or an address for the server to fetch.")
        String source = "";

        @Option(names = "--extract", description = "Unpack the tar or zip archive at the address.")
        boolean extract;

        @Option(names = "--sha256", paramLabel = "HASH", description = "What the file at the address must hash to.")
        @Nullable
        String sha256;

        @Option(names = "--team", paramLabel = "TEAM", description = TEAM_HELP)
        @Nullable
        String team;

        @Option(
                names = {"-d", "--detach"},
                description = DETACH_HELP)
        boolean detach;

        @Override
        public int execute(Terminal terminal) throws IOException {
            Label.of(name, "a dataset");
            boolean remote = source.matches("(?s)[a-z][a-z0-9+]*://.*");
            if (!remote && (extract || detach || sha256 != null)) {
                throw SortieException.badInput(
                        "--extract, --sha256 and --detach go with an address, such as https://example.org/data.tar.gz");
            }
            Dataset.Added added = client.catalogue()
                    .addDataset(
                            name,
                            new Dataset.Addition(
                                    remote
                                            ? source
                                            : invocation
                                                    .folder()
                                                    .resolve(source)
                                                    .toAbsolutePath()
                                                    .normalize()
                                                    .toString(),
                                    remote
                                            ? null
                                            : client.catalogue()
                                                    .upload(invocation.folder().resolve(source), home),
                                    sha256 == null ? null : new Hash(sha256.toLowerCase(Locale.ROOT)),
                                    extract,
                                    team,
                                    remote ? environment(List.of()) : Map.of()));
            Operation fetch = added.operation();
            if (fetch != null) {
                return follow(
                        fetch,
                        detach,
                        terminal,
                        () -> "Added " + newest(client.catalogue().dataset(name, fetch.team())));
            }
            Dataset dataset = requireNonNull(added.dataset());
            return say(dataset, () -> "Added " + newest(dataset), terminal);
        }
    }

    @Command(name = "ls", description = "List the datasets, each by its newest version.")
    static final class Ls extends Verb {
        @Override
        public int execute(Terminal terminal) {
            List<Dataset> all = client.catalogue().datasets();
            var table = new TextTable("DATASET", "TEAM", "VERSION", "FILES", "SIZE", "ADDED", "VERSIONS");
            for (Dataset it : all) {
                Dataset.Version newest = it.versions().get(0);
                table.row(
                        it.name(),
                        ShortForms.team(it.team()),
                        newest.version(),
                        newest.files(),
                        Quantities.formatBytes(newest.bytes()),
                        ShortForms.between(newest.addedAt(), null) + " ago",
                        it.versions().size());
            }
            return print(all, table, "No datasets yet. Add one with: sortie data add NAME FOLDER", terminal);
        }
    }

    private abstract static class OfOne extends Verb {
        @Parameters(index = "0", paramLabel = "NAME[@VERSION]", description = "A dataset, or one version of it.")
        String reference = "";

        @Option(names = "--team", paramLabel = "TEAM", description = TEAM_HELP)
        @Nullable
        String team;
    }

    @Command(name = "show", description = "List a dataset's versions, newest first.")
    static final class Show extends OfOne {
        @Override
        public int execute(Terminal terminal) {
            Dataset dataset = client.catalogue().dataset(reference, team);
            var table = new TextTable("VERSION", "FILES", "SIZE", "ADDED", "BY", "FROM");
            dataset.versions()
                    .forEach(it -> table.row(
                            it.version(),
                            it.files(),
                            Quantities.formatBytes(it.bytes()),
                            ShortForms.between(it.addedAt(), null) + " ago",
                            it.user(),
                            it.source()));
            return print(dataset, table, terminal);
        }
    }

    @Command(name = "get", description = "Copy a dataset to this machine.")
    static final class Get extends OfOne {
        @Option(names = "--out", paramLabel = "DIR", description = "A new folder (default: the dataset's name).")
        @Nullable
        Path out;

        @Override
        public int execute(Terminal terminal) {
            Dataset dataset = client.catalogue().dataset(reference, team);
            Path to = requireNonNullElse(out, invocation.folder().resolve(Label.of(dataset.name(), "a dataset")));
            write(dataset.versions().get(0).tree(), to);
            return say(dataset, () -> "Copied " + newest(dataset) + " to " + to, terminal);
        }
    }

    @Command(name = "rm", description = "Remove a dataset, or one version, unless a run uses it.")
    static final class Rm extends OfOne {
        @Override
        public int execute(Terminal terminal) {
            Dataset removed = client.catalogue().removeDataset(reference, team);
            return say(
                    removed,
                    () -> "Removed " + Quantities.count(removed.versions().size(), "version") + " of " + removed.name()
                            + "; 'sortie gc' frees the space",
                    terminal);
        }
    }

    private static String newest(Dataset dataset) {
        Dataset.Version it = dataset.versions().get(0);
        return dataset.name() + "@" + it.version() + " (" + Quantities.count(it.files(), "file") + ", "
                + Quantities.formatBytes(it.bytes()) + ")";
    }
}
