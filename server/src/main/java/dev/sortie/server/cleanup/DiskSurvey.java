package dev.sortie.server.cleanup;

import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.DiskUse;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.state.RunRecord;
import dev.sortie.pool.PoolHost;
import dev.sortie.server.loop.PoolRegistry;
import dev.sortie.store.Store;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures what the runs and the nodes keep on disks. */
public final class DiskSurvey {
    private static final Logger LOG = LoggerFactory.getLogger(DiskSurvey.class);
    private static final Duration HOST_TIMEOUT = Duration.ofMinutes(1);

    private final Store store;
    private final PoolRegistry registry;
    /** The trees of the datasets. */
    private final Supplier<Stream<Hash>> catalogued;

    public DiskSurvey(Store store, PoolRegistry registry, Supplier<Stream<Hash>> catalogued) {
        this.store = store;
        this.registry = registry;
        this.catalogued = catalogued;
    }

    DiskUse measure() throws IOException, InterruptedException {
        List<PoolHost> hosts = hosts();
        List<Future<PoolHost.Space>> answers = ask(hosts);
        Set<Hash> datasets = catalogued.get().collect(Collectors.toSet());
        var nodes = new ArrayList<DiskUse.NodeDisk>();
        var unanswered = new ArrayList<DiskUse.UnansweredHost>();
        var byRun = new HashMap<String, Map<String, Long>>();
        for (int i = 0; i < hosts.size(); i++) {
            String name = hosts.get(i).name();
            try {
                if (answers.get(i).isCancelled()) {
                    throw new IOException("no answer within " + HOST_TIMEOUT.toSeconds() + "s");
                }
                PoolHost.Space space = Threads.result(answers.get(i));
                nodes.add(node(name, space, datasets));
                space.workspaces()
                        .forEach((run, bytes) -> byRun.computeIfAbsent(run, it -> new TreeMap<>())
                                .merge(name, bytes, Long::sum));
            } catch (IOException | SortieException e) {
                unanswered.add(new DiskUse.UnansweredHost(name, String.valueOf(e.getMessage())));
            }
        }
        List<DiskUse.RunDisk> runs = store.runs().all().stream()
                .map(it -> new DiskUse.RunDisk(
                        it.id(), stored(it), byRun.getOrDefault(it.id().text(), Map.of())))
                .sorted(Comparator.comparingLong(DiskUse.RunDisk::total).reversed())
                .toList();
        return new DiskUse(store.blobs().size(), runs, nodes, unanswered);
    }

    /** Of hosts that share a folder with the server and each other, one is asked, and if possible one that answers. */
    private List<PoolHost> hosts() {
        var folders = new HashSet<String>();
        var hosts = new ArrayList<PoolHost>();
        for (PoolHost host : registry.all()
                .flatMap(it -> it.hostsOfAllUsers().stream())
                .distinct()
                .sorted(Comparator.comparing(it -> !it.answers()))
                .toList()) {
            if (host.siteOnServersDisk().map(folders::add).orElse(true)) {
                hosts.add(host);
            }
        }
        return hosts;
    }

    /** All at once, so that silent hosts do not use up the time of the others. */
    private static List<Future<PoolHost.Space>> ask(List<PoolHost> hosts) throws InterruptedException {
        ExecutorService threads = Threads.pool("disk", Math.max(1, hosts.size()));
        try {
            return threads.invokeAll(
                    hosts.stream()
                            .<Callable<PoolHost.Space>>map(it -> it::space)
                            .toList(),
                    HOST_TIMEOUT.toSeconds(),
                    TimeUnit.SECONDS);
        } finally {
            threads.shutdownNow();
        }
    }

    private static DiskUse.NodeDisk node(String name, PoolHost.Space space, Set<Hash> datasets) {
        long ofDatasets = sum(datasets.stream()
                .map(it -> space.datasets().getOrDefault(it, 0L))
                .toList());
        return new DiskUse.NodeDisk(
                name,
                space.folder(),
                sum(space.workspaces().values()),
                space.cache(),
                ofDatasets,
                sum(space.datasets().values()) - ofDatasets,
                space.partial(),
                space.free());
    }

    private long stored(RunRecord run) {
        var sizes = new HashMap<Hash, Long>();
        Consumer<Tree> count = tree ->
                tree.entries().stream().filter(it -> it.hash() != null).forEach(it -> sizes.put(it.hash(), it.size()));
        store.tasks().forEachResult(run.id(), it -> count.accept(it.outputs()));
        try {
            for (Hash tree : Set.copyOf(
                    store.blobs().read(run.plan(), Plan.class).trees().values())) {
                count.accept(store.blobs().tree(tree));
            }
        } catch (IOException | SortieException e) {
            LOG.warn("Not all stored files of {} were counted: {}", run.id(), e.getMessage());
        }
        return sum(sizes.values());
    }

    private static long sum(Collection<Long> sizes) {
        return sizes.stream().mapToLong(Long::longValue).sum();
    }
}
