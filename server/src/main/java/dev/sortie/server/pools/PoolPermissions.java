package dev.sortie.server.pools;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.ImageName;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.Registry;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.Templates;
import dev.sortie.model.state.Owner;
import dev.sortie.pool.NodePaths;
import dev.sortie.server.launch.Run;
import dev.sortie.server.launch.TaskPaths;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Refuses what a run may not ask of the pools and of the machines behind them. */
final class PoolPermissions {
    private PoolPermissions() {}

    static void check(Run run, Config config) {
        for (Step step : run.plan().steps()) {
            TaskSpec first = step.spec();
            boolean varies = step.listsTasks()
                    || (!first.staged() && run.terms().remote())
                    || Stream.concat(
                                    Stream.ofNullable(first.environment().image()),
                                    first.data().inputs().stream()
                                            .filter(it -> it.kind() == Input.Kind.MOUNT)
                                            .map(Input::source))
                            .anyMatch(Templates::hasNames);
            run.graph()
                    .tasks(step.name())
                    .limit(varies ? Long.MAX_VALUE : 1)
                    .map(run.graph()::task)
                    .forEach(task -> check(run, task, config));
        }
    }

    private static void check(Run run, PlannedTask task, Config config) {
        TaskSpec spec = task.spec();
        Owner owner = run.terms().owner();
        for (String pool : spec.scheduling().pools()) {

            if (run.terms().remote()
                    && Optional.ofNullable(config.pools().get(pool))
                            .filter(PoolConfig::imported)
                            .isPresent()) {
                throw forbidden("pool '" + pool + "' was made for a file of the server's own account");
            }
        }
        NodePaths named = TaskPaths.of(run, task, config).orElse(null);
        if (named == null) {
            return;
        }
        String image = spec.environment().image() == null
                ? null
                : Templates.fill(spec.environment().image(), task.params());
        if (image != null && !ImageName.isFile(image)) {
            checkRegistry(image, owner.team(), config);
        }
        // Where their links end is checked on the node.
        for (String path : named.paths()) {
            if (image != null || spec.environment().build() != null) {
                NodePaths.checkMountable(path, task.id().step());
            }
            if (named.allowed().stream().noneMatch(Path.of(path).normalize()::startsWith)) {
                throw forbidden("step '" + task.id().step() + "' uses " + path
                        + " on the nodes, which an admin has to list under 'allow' for team " + owner.team());
            }
        }
    }

    /** A node keeps what it has pulled, and would run it for anyone. */
    static void checkRegistry(String image, String team, Config config) {
        if (isOthers(image, team, config)) {
            throw forbidden("the image " + image + " belongs to another team");
        }
    }

    static boolean isOthers(String image, String team, Config config) {
        List<Registry> own = config.registries(team);
        ImageName name = Registry.resolve(image, own);
        String host = requireNonNullElse(name.registry(), "docker.io");
        Predicate<Registry> serves =
                it -> it.host().equals(host) && (it.namespaces().isEmpty() || it.holds(name));
        boolean others = config.teams().values().stream()
                        .flatMap(it -> it.registries().stream())
                        .anyMatch(serves)
                && own.stream().noneMatch(serves);
        return others || name.path().equals("sortie-build");
    }

    private static SortieException forbidden(String message) {
        return new SortieException(SortieException.Code.FORBIDDEN, message);
    }
}
