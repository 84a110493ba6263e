package dev.sortie.server.service;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.ImageName;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.HostConfig;
import dev.sortie.model.config.Registry;
import dev.sortie.model.config.VmConfig;
import dev.sortie.model.plan.Container;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.Task;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.plan.Templates;
import dev.sortie.model.state.Owner;
import dev.sortie.pool.NodePaths;
import dev.sortie.server.runs.Run;
import dev.sortie.server.runs.TaskPaths;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

    private static void check(Run run, Task task, Config config) {
        TaskSpec spec = task.spec();
        Owner owner = run.terms().owner();
        for (String pool : spec.scheduling().pools()) {
            checkWithoutHosts(spec, config.pools().get(pool), pool, task.id().step());
            if (run.terms().remote()
                    && Optional.ofNullable(config.pools().get(pool))
                            .filter(Config.PoolConfig::imported)
                            .isPresent()) {
                throw forbidden("pool '" + pool + "' was made for a file of the server's own account");
            }
            for (HostConfig host : Optional.ofNullable(config.pools().get(pool))
                    .map(Config.PoolConfig::hosts)
                    .orElse(List.of())) {
                if (host.containers().required()
                        && spec.environment().image() == null
                        && spec.environment().build() == null) {
                    throw forbidden("pool '" + pool + "' runs only containers; give step '"
                            + task.id().step() + "' an 'image'");
                }
                checkContainer(
                        spec.environment().container(),
                        host.containers(),
                        pool,
                        task.id().step());
                if (host.loginOf(owner.user()).isEmpty()) {
                    throw forbidden(
                            "pool '" + pool + "' runs each user's tasks under their own login, and has none for "
                                    + owner.user() + "; ask an admin");
                }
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
                checkMountable(path, task.id().step());
            }
            if (named.allowed().stream().noneMatch(Path.of(path).normalize()::startsWith)) {
                throw forbidden("step '" + task.id().step() + "' uses " + path
                        + " on the nodes, which an admin has to list under 'allow' for team " + owner.team());
            }
        }
    }

    /** A runtime would read what follows a colon or a comma as another path, which nothing has checked. */
    private static void checkMountable(String path, String step) {
        if (path.contains(":") || path.contains(",")) {
            throw SortieException.badInput(
                    "step '" + step + "' gives its container " + path + ", which can't hold ':' or ','; rename it");
        }
    }

    private static void checkContainer(Container asked, HostConfig.Containers rules, String pool, String step) {
        asked.mounts().stream().flatMap(it -> Stream.of(it.split(":"))).forEach(it -> checkMountable(it, step));
        Stream<String> privileges = Stream.of(asked.hostNetwork() ? "network" : "", asked.root() ? "root" : "")
                .filter(it ->
                        rules.required() && !it.isEmpty() && !rules.allow().contains(it));
        Stream<String> paths = asked.mounts().stream()
                .map(it -> it.substring(0, it.indexOf(':')))
                .filter(path -> rules.allow().stream()
                        .noneMatch(it ->
                                it.startsWith("/") && Path.of(path).normalize().startsWith(it)));
        Stream.concat(privileges, paths).findFirst().ifPresent(it -> {
            throw forbidden("the container of step '" + step + "' asks for " + it + ", which pool '" + pool
                    + "' has to list under 'containers.allow'");
        });
    }

    /** For pools whose nodes come later, or never. */
    private static void checkWithoutHosts(
            TaskSpec spec, Config.@Nullable PoolConfig settings, String pool, String step) {
        if (settings != null && settings.cloud() instanceof VmConfig rented) {
            rented.setups()
                    .values()
                    .forEach(it -> checkContainer(
                            spec.environment().container(), it.host().containers(), pool, step));
        } else if (settings != null
                && settings.cloud() != null
                && (!spec.environment().container().equals(Container.USUAL)
                        || spec.command().run().contains(Container.ENTRYPOINT))) {
            throw SortieException.badInput(
                    "step '" + step + "' has options for its container, or starts its image's own program, which pool '"
                            + pool + "' can't do");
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
