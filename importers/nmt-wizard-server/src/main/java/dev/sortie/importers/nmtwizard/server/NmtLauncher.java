package dev.sortie.importers.nmtwizard.server;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sortie.importers.nmtwizard.NmtChain;
import dev.sortie.importers.nmtwizard.NmtService;
import dev.sortie.importers.nmtwizard.NmtSteps;
import dev.sortie.importers.nmtwizard.NmtTask;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.NmtLaunch;
import dev.sortie.model.api.Submission;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TreeKeys;
import dev.sortie.model.state.TaskState;
import dev.sortie.server.app.ServerComponents;
import dev.sortie.server.principal.Principal;
import dev.sortie.spec.experiment.ExperimentReader;
import dev.sortie.spec.experiment.RunOptions;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.store.CatalogueTable;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Submits a launch as one run. */
final class NmtLauncher {
    private NmtLauncher() {}

    /** The lease of the id holds the attachments. */
    public static NmtLaunch.Launched launch(
            ServerComponents components, Principal principal, RunId id, NmtLaunch request, Tree attachments)
            throws IOException {
        CatalogueTable<LaunchedTask> table = LaunchedTask.table(components.store());
        try {
            if (!components.submissions().repeated(id, principal)) {
                submit(components, principal, id, request, attachments, table);
            }
        } finally {
            components.uploads().release(id);
        }
        List<String> order = components
                .loadedRuns()
                .get(components.store().runs().require(id))
                .plan()
                .steps()
                .stream()
                .map(Step::name)
                .toList();
        return new NmtLaunch.Launched(
                id,
                table.all().stream()
                        .filter(it -> it.run().equals(id))
                        .map(LaunchedTask::task)
                        .sorted(Comparator.comparing(it -> order.indexOf(it.step())))
                        .map(NmtTask::line)
                        .toList());
    }

    private static void submit(
            ServerComponents components,
            Principal principal,
            RunId id,
            NmtLaunch request,
            Tree attachments,
            CatalogueTable<LaunchedTask> table)
            throws IOException {
        NmtService service = new NmtServices(components, principal).get(request.service());
        if (service.disabled()) {
            throw SortieException.badInput("the service " + service.name() + " is disabled");
        }
        Yaml.Mapping content = JsonReader.parse(request.content(), "content");
        var chain = new NmtChain(content, service, new SecureRandom());
        List<NmtTask> tasks = chain.tasks();
        String entity = entity(
                service,
                request.team(),
                chain.trainer(),
                principal.teams(components.config().get()));
        var steps = new NmtSteps(service, entity, content);
        Path out = components.store().files().results(id);
        Plan plan = ExperimentReader.read(
                        steps.experiment(chain.name(), tasks, content.where()),
                        out,
                        null,
                        chain.name(),
                        new RunOptions(any -> id, List.of(), Map.of(), out, CachePolicy.UNSTATED, Instant.now(), null))
                .plan();
        Hash files = components.uploads().lease(id).add(Json.bytes(attachments));
        components.uploads().fetched(id, principal, files, 0);
        var trees = new HashMap<String, Hash>();
        plan.steps().forEach(it -> trees.put(TreeKeys.files(it, new TaskId(it.name(), 1)), files));
        List<RunId> after = awaited(components, principal, chain, content, table);
        // The tasks call back as soon as they start. A record whose run never came to be means nothing, and goes with
        // the next launch.
        Instant old = Instant.now().minus(Duration.ofHours(1));
        table.change(
                tasks.stream()
                        .collect(Collectors.toMap(
                                NmtTask::id,
                                it -> new LaunchedTask(
                                        it,
                                        id,
                                        service.name(),
                                        contentOf(it, request.content()),
                                        Map.of("made", Instant.now().toString())))),
                table.all().stream()
                        .filter(it -> it.run().equals(id)
                                || (Instant.parse(it.notes().getOrDefault("made", old.toString()))
                                                .isBefore(old)
                                        && components
                                                .store()
                                                .runs()
                                                .get(it.run())
                                                .isEmpty()))
                        .map(it -> it.task().id())
                        .toList());
        components
                .admission()
                .submit(
                        id,
                        principal,
                        new Submission(plan.withSnapshot(trees, Map.of()), steps.secrets(), entity, after));
    }

    /** The named one, else the trainer's, else the only one that both the service and the caller have. */
    private static String entity(NmtService service, @Nullable String named, String trainer, List<String> teams) {
        List<String> possible =
                service.entities().keySet().stream().filter(teams::contains).toList();
        String wanted = requireNonNullElse(named, trainer.substring(0, Math.min(2, trainer.length())));
        if (!possible.contains(wanted) && (named != null || possible.size() != 1)) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    possible.isEmpty()
                            ? "none of your teams may use the service " + service.name()
                            : "say whose launch this is, with 'entity_owner' or --team; choose from "
                                    + String.join(", ", possible));
        }
        return possible.contains(wanted) ? wanted : possible.get(0);
    }

    /** A parent that is no task here is a model in a storage. A task that has yet to end is waited for with its whole launch. */
    private static List<RunId> awaited(
            ServerComponents components,
            Principal principal,
            NmtChain chain,
            Yaml.Mapping content,
            CatalogueTable<LaunchedTask> table) {
        var runs = new ArrayList<RunId>();
        var tasks = new NmtTasks(components, principal);
        for (String name : chain.awaited()) {
            if (content.text("dependency").equals(Optional.of(name))
                    || table.get(name)
                            .flatMap(it -> components.store().runs().get(it.run()))
                            .filter(it -> principal.sees(it.terms().owner().team()))
                            .isPresent()) {
                LaunchedTask other = tasks.find(name);
                TaskState state = components.tasks().state(tasks.run(other), other.id());
                if (state.ended() && !state.successful()) {
                    throw SortieException.badInput(
                            "the task " + name + ", which this one needs, has stopped without completing");
                }
                if (!state.ended()) {
                    runs.add(other.run());
                }
            }
        }
        return runs;
    }

    private static String contentOf(NmtTask task, String launch) {
        ObjectNode content = Json.read(launch, ObjectNode.class);
        content.put("ngpus", task.gpus())
                .put("ncpus", task.cpus())
                .put("priority", task.priority())
                .set(
                        "docker",
                        Json.MAPPER.valueToTree(Map.of(
                                "registry",
                                task.registry(),
                                "image",
                                task.image(),
                                "tag",
                                task.tag(),
                                "command",
                                task.command())));
        return content.toString();
    }
}
