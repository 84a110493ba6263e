package dev.sortie.server.pools;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.ImageName;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Threads;
import dev.sortie.model.api.NodeImage;
import dev.sortie.model.api.Operation;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.Templates;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.RunTerms;
import dev.sortie.pool.Launch;
import dev.sortie.pool.PoolHost;
import dev.sortie.server.launch.Run;
import dev.sortie.server.loop.PoolRegistry;
import dev.sortie.server.operations.Operations;
import dev.sortie.server.principal.Principal;
import dev.sortie.server.storage.TransferMeter;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The images on a pool's nodes. */
public final class PoolImages {
    private static final int AT_ONCE = 16;
    private static final int CHECKED_PER_RUN = 20;
    private static final long CHECK_SECONDS = 15;

    private interface Question<T> {
        T ask(PoolHost host) throws IOException;
    }

    private final PoolRegistry registry;
    private final Operations operations;
    private final Supplier<Config> config;

    public PoolImages(PoolRegistry registry, Operations operations, Supplier<Config> config) {
        this.registry = registry;
        this.operations = operations;
        this.config = config;
        operations.handle(
                Operation.Kind.PULL, (operation, request, folder, lease, meter) -> pull(operation, request, meter));
    }

    /** Less those from other teams' registries. */
    public List<NodeImage> list(String pool, Principal principal) throws IOException {
        Predicate<String> shown = name -> principal.user().admin()
                || principal.user().teams().keySet().stream()
                        .anyMatch(team -> !PoolPermissions.isOthers(name, team, config.get()));
        return onEach(
                        hosts(pool),
                        host -> host.images().stream()
                                .filter(it -> shown.test(it.name()))
                                .map(it -> new NodeImage(pool, host.name(), it.name(), it.id(), it.bytes(), null))
                                .toList(),
                        (host, why) -> List.of(new NodeImage(pool, host.name(), null, null, 0, why)))
                .stream()
                .flatMap(List::stream)
                .toList();
    }

    public Operation pull(String pool, String image, RunTerms terms) {
        String name = ImageName.parse(image).toString();
        if (terms.remote()) {
            PoolPermissions.checkRegistry(name, terms.owner().team(), config.get());
        }
        hosts(pool);
        return operations.start(
                Operation.Kind.PULL,
                name + " on " + pool,
                terms.owner(),
                Map.of("pool", pool, "image", name),
                Long.MAX_VALUE);
    }

    /** Says where it was removed, and where it could not be. */
    public List<NodeImage> remove(String pool, String name) throws IOException {
        var image = new Launch.Image(ImageName.parse(name).toString(), Owner.NO_TEAM);
        List<NodeImage> results = onEach(
                        hosts(pool),
                        host -> host.removeImage(image)
                                ? Optional.of(new NodeImage(pool, host.name(), name, null, 0, null))
                                : Optional.<NodeImage>empty(),
                        (host, why) -> Optional.of(new NodeImage(pool, host.name(), null, null, 0, why)))
                .stream()
                .flatMap(Optional::stream)
                .toList();
        if (results.isEmpty()) {
            throw SortieException.notFound(
                    "no node of pool '" + pool + "' has the image " + name + "; 'sortie image ls' lists them");
        }
        return results;
    }

    /** Refuses a run with an image that every node is certain never to get. */
    public void requireAvailable(Run run) {
        var wanted = new LinkedHashSet<Map.Entry<String, List<String>>>();
        for (Step step : run.plan().steps()) {
            boolean varies = step.listsTasks()
                    || Templates.hasNames(
                            requireNonNullElse(step.spec().environment().image(), ""));
            if (step.specs().stream().anyMatch(it -> it.environment().image() != null)) {
                run.graph()
                        .tasks(step.name())
                        .limit(varies ? 1000 : 1)
                        .map(run.graph()::task)
                        .forEach(task -> Optional.ofNullable(
                                        task.spec().environment().image())
                                .ifPresent(it -> wanted.add(Map.entry(
                                        Templates.fill(it, task.params()),
                                        task.spec().scheduling().pools()))));
            }
        }
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(CHECK_SECONDS);
        wanted.stream()
                .limit(CHECKED_PER_RUN)
                .forEach(it -> whyMissing(
                                new Launch.Image(
                                        it.getKey(), run.terms().owner().team()),
                                it.getValue(),
                                run,
                                deadline)
                        .ifPresent(why -> {
                            throw SortieException.badInput("no node has the image " + it.getKey()
                                    + ", and it can't be pulled: " + why + "; correct its name");
                        }));
    }

    private Optional<String> whyMissing(Launch.Image image, List<String> pools, Run run, long deadline) {
        if (pools.stream()
                .anyMatch(it -> registry.isElastic(it) || registry.hosts(it).isEmpty())) {
            return Optional.empty();
        }
        var check = new FutureTask<Optional<String>>(() -> {
            Optional<String> why = Optional.empty();
            for (String pool : pools) {
                for (PoolHost listed : registry.hosts(pool)) {
                    PoolHost host = registry.host(
                                    pool, listed.name(), run.terms().owner().user())
                            .orElse(listed);
                    why = host.answers() ? host.whyImageMissing(image) : Optional.empty();
                    if (why.isEmpty()) {
                        return why;
                    }
                }
            }
            return why;
        });
        Threads.named("image-check").newThread(check).start();
        try {
            return check.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        } catch (ExecutionException | TimeoutException cannotTell) {
            return Optional.empty();
        }
    }

    /** Nodes that fail hold no other up. */
    private Runnable pull(Operation operation, Map<String, String> request, TransferMeter meter) throws IOException {
        var image = new Launch.Image(requireNonNull(request.get("image")), operation.team());
        var progress = new ConcurrentHashMap<PoolHost, List<Long>>();
        List<String> failures = onEach(
                        hosts(requireNonNull(request.get("pool"))),
                        host -> {
                            host.pullImage(image, (bytes, total) -> {
                                progress.put(host, List.of(bytes, total));
                                meter.set(
                                        progress.values().stream()
                                                .mapToLong(it -> it.get(0))
                                                .sum(),
                                        progress.values().stream()
                                                .mapToLong(it -> it.get(1))
                                                .sum());
                            });
                            return "";
                        },
                        (host, why) -> host.name() + ": " + why)
                .stream()
                .filter(it -> !it.isEmpty())
                .toList();
        if (!failures.isEmpty()) {
            throw SortieException.badInput(String.join("; ", failures));
        }
        return () -> {};
    }

    private List<PoolHost> hosts(String pool) {
        PoolConfig settings = config.get().pools().get(pool);
        if (settings == null || settings.imported()) {
            throw SortieException.notFound("there is no pool '" + pool + "' in the config"
                    + Spelling.hint(pool, config.get().pools().keySet()));
        }
        List<PoolHost> hosts = registry.hosts(pool);
        if (hosts.isEmpty()) {
            throw SortieException.conflict("pool '" + pool + "' has no machine of Sortie's to keep images on");
        }
        return hosts;
    }

    private static <T> List<T> onEach(
            List<PoolHost> hosts, Question<T> question, BiFunction<PoolHost, String, T> failed) throws IOException {
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE, Threads.named("images"));
        try {
            return Threads.all(
                    threads,
                    hosts.stream()
                            .<Callable<T>>map(host -> () -> {
                                try {
                                    return question.ask(host);
                                } catch (IOException | SortieException e) {
                                    return failed.apply(host, String.valueOf(e.getMessage()));
                                }
                            })
                            .toList());
        } finally {
            threads.shutdownNow();
        }
    }
}
