package dev.sortie.cli.catalogue;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.verb.Verb;
import dev.sortie.files.Disk;
import dev.sortie.model.Label;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.Model;
import dev.sortie.model.api.Operation;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Keep a catalogue of model checkpoints.",
        mixinStandardHelpOptions = true,
        subcommands = {
            ModelVerb.Ls.class,
            ModelVerb.Show.class,
            ModelVerb.Refresh.class,
            ModelVerb.Download.class,
            ModelVerb.Add.class,
            ModelVerb.Edit.class,
            ModelVerb.Export.class,
            ModelVerb.Import.class,
            ModelVerb.Rm.class
        })
public final class ModelVerb {

    private abstract static class OfOne extends Verb {
        @Parameters(index = "0", paramLabel = "MODEL", description = "Its id or alias.")
        String name = "";

        @Option(
                names = "--team",
                paramLabel = "TEAM",
                description = "Whose it is, if several of your teams have one of that name; '-' for an index's.")
        @Nullable
        String team;

        Model find(Terminal terminal) {
            Model.Found found = client.catalogue().model(name, team);
            Optional.ofNullable(found.notice()).ifPresent(terminal::note);
            return found.model();
        }
    }

    @Command(name = "ls", description = "List the models.")
    static final class Ls extends Verb {
        @Override
        public int execute(Terminal terminal) {
            List<Model> all = client.catalogue().models();
            var table = new TextTable("ID", "NAME", "ALIAS", "TEAM", "SOURCE", "STATUS", "SIZE");
            all.forEach(it -> table.row(
                    it.id(),
                    it.field("name"),
                    it.alias(),
                    ShortForms.team(it.team()),
                    it.source(),
                    it.status().label(),
                    it.tree() == null ? null : Quantities.formatBytes(it.bytes())));
            return print(
                    all,
                    table,
                    "No models yet. Add one with 'sortie model add', or list 'model_indexes' in the config and run 'sortie model refresh'.",
                    terminal);
        }
    }

    @Command(name = "show", description = "Show a model, and what made it.")
    static final class Show extends OfOne {
        @Override
        public int execute(Terminal terminal) {
            Model model = find(terminal);
            var text = new StringBuilder(model.id() + ": " + model.status().label()
                    + (model.tree() == null ? "" : ", " + Quantities.formatBytes(model.bytes())));
            model.entry().keySet().stream()
                    .filter(it -> !it.equals("id") && !model.field(it).matches("\\{(\"\\w+\":(\"\"|null),?)*}"))
                    .forEach(it -> text.append(ShortForms.field(it, model.field(it))));
            Model.Provenance made = model.provenance();
            if (made != null) {
                text.append(ShortForms.field("made by", made.task() + " of " + made.run()))
                        .append(ShortForms.field("command", made.command()))
                        .append(ShortForms.field("image", requireNonNullElse(made.image(), "")))
                        .append(ShortForms.field("params", ShortForms.pairs(made.params())))
                        .append(ShortForms.field("metrics", ShortForms.pairs(made.metrics())))
                        .append(ShortForms.field(
                                "inputs",
                                made.inputs().entrySet().stream()
                                        .map(it -> it.getKey() + ": " + it.getValue())
                                        .collect(Collectors.joining("\n"))))
                        .append(ShortForms.field(
                                "code",
                                made.code() == null
                                        ? ""
                                        : "sortie model export " + model.id() + (team == null ? "" : " --team " + team)
                                                + " --code-only"));
            }
            return say(model, text::toString, terminal);
        }
    }

    @Command(name = "refresh", description = "Merge the indexes that the config lists under 'model_indexes'.")
    static final class Refresh extends Verb {
        @Override
        public int execute(Terminal terminal) {
            Model.Refreshed done = client.catalogue().refreshModels();
            done.problems().stream().limit(20).forEach(it -> terminal.note("Problem: " + it));
            say(
                    done,
                    () -> done.added().size() + " added, " + done.updated().size() + " updated, "
                            + done.dropped().size() + " dropped, "
                            + done.madeLocal().size() + " now local",
                    terminal);
            return done.problems().isEmpty() ? DONE : TASKS_FAILED;
        }
    }

    @Command(name = "download", description = "Have the server download a remote model.")
    static final class Download extends Verb {
        @Parameters(index = "0", paramLabel = "MODEL", description = "Its id or alias.")
        String name = "";

        @Option(
                names = {"-d", "--detach"},
                description = DETACH_HELP)
        boolean detach;

        @Override
        public int execute(Terminal terminal) {
            Operation started = client.catalogue().downloadModel(name);
            if (!started.subject().equals(name)) {
                Optional.ofNullable(client.catalogue().model(name, Model.SHARED).notice())
                        .ifPresent(terminal::note);
            }
            return follow(
                    started, detach, terminal, () -> "Downloaded; use it as the input model://" + started.subject());
        }
    }

    @Command(name = "add", description = "Add a task's output, or a file or folder, as a model.")
    static final class Add extends Verb {
        @Parameters(paramLabel = "SOURCE", description = "run://RUN/TASK[/PATH], or a path.")
        String source = "";

        @Option(
                names = "--set",
                paramLabel = "FIELD=VALUE",
                description = "name, description, alias, dataset.name or dataset.num_classes.")
        Map<String, String> fields = new LinkedHashMap<>();

        @Option(names = "--team", paramLabel = "TEAM", description = TEAM_HELP)
        @Nullable
        String team;

        @Override
        public int execute(Terminal terminal) {
            boolean output = source.startsWith("run://");
            Model model = client.catalogue()
                    .addModel(new Model.Addition(
                            output ? source : null,
                            output
                                    ? null
                                    : client.catalogue()
                                            .upload(invocation.folder().resolve(source), home),
                            team,
                            fields));
            return say(model, () -> added(model), terminal);
        }
    }

    @Command(name = "edit", description = "Set a model's fields.")
    static final class Edit extends OfOne {
        @Option(
                names = "--set",
                paramLabel = "FIELD=VALUE",
                description = "name, description, alias, dataset.name or dataset.num_classes.")
        Map<String, String> fields = new LinkedHashMap<>();

        @Override
        public int execute(Terminal terminal) {
            if (fields.isEmpty()) {
                throw SortieException.badInput("say what to change, as in --set alias=best");
            }
            Model model = client.catalogue().editModel(name, team, fields);
            return say(
                    model,
                    () -> "Changed " + model.id()
                            + (model.status() == Model.Status.LOCAL ? "" : ", until the next refresh"),
                    terminal);
        }
    }

    @Command(name = "export", description = "Write a model as ID.tar, in Luminoth's format.")
    static final class Export extends OfOne {
        @Option(
                names = "--out",
                paramLabel = "PATH",
                description = "A folder (default: here), or a name that ends in .tar.")
        @Nullable
        Path out;

        @Option(
                names = "--code-only",
                description =
                        "Write the code that made it instead, less .env and key files, to a new folder (default: ID-code).")
        boolean codeOnly;

        @Override
        public int execute(Terminal terminal) {
            Model model = find(terminal);
            Path here = invocation.folder();
            String id = Label.of(model.id(), "a model");
            Path to = codeOnly
                    ? requireNonNullElse(out, here.resolve(id + "-code"))
                    : out != null && out.toString().endsWith(".tar")
                            ? out
                            : requireNonNullElse(out, here).resolve(id + ".tar");
            if (codeOnly) {
                write(
                        Optional.ofNullable(model.provenance())
                                .map(Model.Provenance::code)
                                .orElseThrow(() -> SortieException.notFound(
                                        "the model " + model.id() + " did not come from a task with code")),
                        to);
            } else {
                try (InputStream in =
                        client.catalogue().exportModel(model.id(), requireNonNullElse(model.team(), Model.SHARED))) {
                    Disk.folder(Disk.parent(to));
                    Disk.publish(to, 0, in::transferTo);
                } catch (IOException e) {
                    throw SortieException.badInput(Disk.describe(e, to));
                }
            }
            return say(Map.of("id", model.id(), "to", to.toAbsolutePath().toString()), () -> "Wrote " + to, terminal);
        }
    }

    @Command(name = "import", description = "Add an archive in Luminoth's format.")
    static final class Import extends Verb {
        @Parameters(paramLabel = "FILE", description = "A tar archive, which may be compressed.")
        Path file = Path.of("");

        @Option(names = "--team", paramLabel = "TEAM", description = TEAM_HELP)
        @Nullable
        String team;

        @Override
        public int execute(Terminal terminal) {
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
                throw SortieException.badInput(file + " is not a file that can be read");
            }
            Model model = client.catalogue().importModel(file, team);
            return say(model, () -> added(model), terminal);
        }
    }

    @Command(name = "rm", description = "Remove a local model, or the files of a remote one.")
    static final class Rm extends OfOne {
        @Override
        public int execute(Terminal terminal) {
            Model model = client.catalogue().removeModel(name, team);
            return say(
                    model,
                    () -> "Removed " + (model.status() == Model.Status.LOCAL ? "" : "the files of ") + model.id()
                            + "; 'sortie gc' frees the space",
                    terminal);
        }
    }

    private static String added(Model model) {
        return "Added " + model.id() + " (" + Quantities.formatBytes(model.bytes()) + "); use it as the input model://"
                + (Label.is(model.alias()) ? model.alias() : model.id());
    }
}
