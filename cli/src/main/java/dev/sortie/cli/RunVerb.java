package dev.sortie.cli;

import dev.sortie.model.Quantities;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.cli.show.FetchProgress;
import dev.sortie.cli.show.Previewer;
import dev.sortie.cli.show.Terminal;
import dev.sortie.client.Reattach;
import dev.sortie.client.SavedLogin;
import dev.sortie.client.Snapshot;
import dev.sortie.client.SortieClient;
import dev.sortie.client.snapshot.Snapshots;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.Fetch;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.RunView;
import dev.sortie.spec.Experiment;
import dev.sortie.spec.ExperimentReader;
import dev.sortie.spec.OneLiner;
import dev.sortie.spec.RunOptions;
import dev.sortie.spec.config.ImportedPools;
import dev.sortie.spec.dpdispatcher.DpSubmission;
import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Run an experiment file, or one command.",
        customSynopsis = {"sortie run [OPTIONS] [FILE]", "       sortie run [OPTIONS] [STEP OPTIONS] -- COMMAND..."},
        footer = {
            "",
            "Examples:",
            "  sortie run sortie.yaml --set rate=0.1,0.01",
            "  sortie run --gpus 1 --matrix seed=1..5 --output model.bin -- python3 train.py '$seed'",
            "  sortie run --folders 'cases/*' --output log.lammps -- lmp -in in.melt"
        })
final class RunVerb extends Verb {
    private static final int MOST_NOTES = 20;

    private final List<String> command;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The experiment file or its folder (default: sortie.yaml), or a submission of DPDispatcher.")
    @Nullable
    Path file;

    @Option(
            names = {"-d", "--detach"},
            description = "Print the run's id and return.")
    boolean detach;

    @Option(
            names = "--pool",
            paramLabel = "POOL",
            split = ",",
            description = "Where to run, unless a step names its own pool.")
    List<String> pools = new ArrayList<>();

    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            description = "Set a parameter, or a matrix's values. STEP.NAME sets it in one step.")
    Map<String, String> settings = new LinkedHashMap<>();

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Where results go (default: sortie-results/RUN beside the file).")
    @Nullable
    Path out;

    @Option(names = "--no-cache", description = "Run every task, even if an earlier result would do.")
    boolean noCache;

    @Option(names = "--dry-run", description = "Show the tasks, their resources and what is cached; run nothing.")
    boolean dryRun;

    @Option(names = "--team", paramLabel = "TEAM", description = "Whose run it is, if you are in several teams.")
    @Nullable
    String team;

    @Option(
            names = "--after",
            paramLabel = "RUN",
            description = "Start only once this run has succeeded; cancel if it does not.")
    List<String> after = new ArrayList<>();

    @Option(names = "--budget", paramLabel = "AMOUNT", description = "Start nothing more on pools with prices once the run has cost this much.")
    @Nullable String budget;

    @Mixin
    StepOptions step;

    RunVerb(List<String> command) {
        this.command = command;
    }

    @Override
    int execute(Terminal terminal) throws IOException {
        boolean remote = SavedLogin.find(home).isPresent();
        Map<String, String> environment = callersEnvironment();
        var options = new RunOptions(
                name -> RunId.generate(name, ThreadLocalRandom.current()),
                pools,
                settings,
                out,
                !noCache,
                Instant.now(),
                remote ? null : environment.get("CUDA_VISIBLE_DEVICES"));
        OneLiner oneLiner = step.toOneLiner();
        Experiment experiment;
        DpSubmission foreign = null;
        if (command.isEmpty()) {
            Path path = file(oneLiner);
            Yaml.Mapping root = ExperimentReader.tree(path);
            foreign = DpSubmission.matches(root) ? DpSubmission.read(root, path, options, environment, home) : null;
            experiment = foreign != null ? foreign.experiment() : ExperimentReader.read(root, path, options);
        } else if (file != null) {
            throw SortieException.badInput("give either an experiment file or a command after '--', not both");
        } else {
            experiment = oneLiner.read(step.name, command, Path.of("").toAbsolutePath(), options);
        }
        if (remote) {
            environment.keySet().retainAll(experiment.plan().secrets());
        }
        var submitter = new SortieClient.Submitter(
                environment, team, after.stream().map(it -> client.run(it).id()).toList());
        if (foreign != null && remote) {
            throw SortieException.badInput(
                    "a DPDispatcher submission brings its own machine, which a team server does not take; run 'sortie logout' first");
        }
        if (foreign != null) {
            foreign.notes().stream().limit(MOST_NOTES).forEach(it -> terminal.note("Not used: " + it));
            new ImportedPools(home).add(foreign.pool(), foreign.poolText());
        }
        Snapshot snapshot = Snapshots.take(budget == null ? experiment.plan() : experiment.plan().withBudget(Quantities.money(budget)),
                home,
                client,
                (source, input) -> client.fetch(
                        experiment.id(),
                        new Fetch(source, input.sha256(), input.extract(), environment),
                        new FetchProgress(source, terminal)));
        if (dryRun) {
            Preview preview = client.preview(experiment.id(), snapshot, submitter);
            if (json) {
                terminal.json(preview);
            } else {
                Previewer.print(preview, terminal);
            }
            return DONE;
        }
        RunView run = foreign != null
                ? Reattach.orSubmit(client, experiment.id(), snapshot, submitter)
                : client.submit(experiment.id(), snapshot, submitter);
        run.warnings().forEach(it -> terminal.note("Warning: " + it));
 return detach ? detach(run, terminal) : follow(run, terminal);
    }

    private Path file(OneLiner oneLiner) {
        if (!oneLiner.isEmpty() || step.name != null) {
            throw SortieException.badInput(
                    "step options such as --gpus and --matrix go with a command after '--'; with a file, edit it or use --set");
        }
        if (file == null && !Files.exists(Path.of("sortie.yaml"))) {
            throw SortieException.badInput(
                    "there is no sortie.yaml here; name an experiment file, or give a command, as in: sortie run -- echo hello");
        }
        return ExperimentReader.file(requireNonNullElse(file, Path.of("sortie.yaml")));
    }

    /** The launcher may have set {@code LC_ALL} so that Java can handle any file name; tasks get the original. */
    private static Map<String, String> callersEnvironment() {
        var environment = new HashMap<>(System.getenv());
        String original = System.getProperty("sortie.caller.lc_all");
        if (original != null) {
            environment.compute("LC_ALL", (name, value) -> original.isEmpty() ? null : original);
        }
        return environment;
    }
}
