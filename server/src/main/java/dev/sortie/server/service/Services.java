package dev.sortie.server.service;

import dev.sortie.files.Home;
import dev.sortie.model.config.Config;
import dev.sortie.model.state.Change;
import dev.sortie.pool.Pool;
import dev.sortie.runner.ssh.SshConnections;
import dev.sortie.server.access.Accounts;
import dev.sortie.server.access.Callbacks;
import dev.sortie.server.access.Sessions;
import dev.sortie.server.catalogue.Catalogue;
import dev.sortie.server.delivery.Deliverer;
import dev.sortie.server.loop.DiskSpaceGuard;
import dev.sortie.server.loop.LiveConfig;
import dev.sortie.server.loop.Loop;
import dev.sortie.server.loop.PoolRegistry;
import dev.sortie.server.notebook.Notebooks;
import dev.sortie.server.notebook.UserFolders;
import dev.sortie.server.remote.Storages;
import dev.sortie.server.runs.Cache;
import dev.sortie.server.runs.Launches;
import dev.sortie.server.runs.LoadedRuns;
import dev.sortie.server.runs.Reused;
import dev.sortie.server.views.Reasons;
import dev.sortie.server.views.States;
import dev.sortie.server.views.TaskLogs;
import dev.sortie.server.views.TaskViews;
import dev.sortie.server.views.Timelines;
import dev.sortie.spec.config.ImportedPools;
import dev.sortie.spec.config.ServerContext;
import dev.sortie.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The server's parts, wired together. */
public record Services(
        Store store,
        Loop loop,
        LoadedRuns loadedRuns,
        Uploads uploads,
        Heartbeats heartbeats,
        Sessions sessions,
        Timelines timelines,
        Launcher launcher,
        Submissions submissions,
        Catalogue catalogue,
        PoolImages images,
        Notebooks notebooks,
        Admission admission,
        Runs runs,
        RunViews runViews,
        TaskViews tasks,
        TaskLogs logs,
        Reasons reasons,
        GarbageCollector collector,
        Deliverer deliverer,
        RunNotifier notifier,
        Pools pools,
        Accounts accounts,
        RetentionCleanup retentionCleanup,
        Supplier<Config> config)
        implements AutoCloseable {

    /** Takes up the stored runs and starts work on them. An outage of the store leaves nothing started. */
    public static Services start(Home home, LiveConfig config, Store store, Uploads uploads) throws IOException {
        var loadedRuns = new LoadedRuns(store);
        var server = new ServerContext(home, store.nodeHome(), store.id(), config);
        var registry = new PoolRegistry(server, store.machines());
        var room = new DiskSpaceGuard(store.nodeHome(), store, config);
        var storages = new Storages(server);
        var reused = new Reused(store, loadedRuns);
        var callbacks = new Callbacks(home, store.id());
        var cache = new Cache(store, registry, reused);
        var notifier = new RunNotifier();
        var listeners = new CopyOnWriteArrayList<Consumer<List<Change>>>();
        var accounts = new Accounts(store, config, callbacks);
        var loop = new Loop(
                store,
                registry,
                cache,
                new Launches(
                        store, config, accounts::variables, pool -> registry.can(pool, Pool.Capability.KEEPS_DATASETS)),
                changes -> listeners.forEach(it -> it.accept(changes)));
        var states = new States(loop, store);
        var tasks = new TaskViews(states, store);
        var deliverer = new Deliverer(store, loadedRuns, tasks, storages, notifier::beat);
        listeners.add(deliverer::committed);
        var pools = new Pools(config, registry, loop, SshConnections.of(server), storages, store, room);
        var folders = new UserFolders(store, registry, config);
        var catalogue = Catalogue.of(home, store, config, loadedRuns, tasks, storages, folders::of);
        var images = new PoolImages(registry, catalogue.operations(), config);
        var admission = new Admission(
                store,
                loop,
                loadedRuns,
                uploads,
                cache,
                pools,
                images,
                reused,
                accounts,
                home.scratch(),
                registry,
                room,
                config);
        var collector = new GarbageCollector(
                store, loop, loadedRuns, admission, registry, new ImportedPools(home), catalogue::trees);
        var reasons = new Reasons(loop, states, tasks, store, cache, registry);
        var notebooks = new Notebooks(store, loop, loadedRuns, registry, folders, reasons, config);
        var submissions = new Submissions(home, store, uploads, catalogue.sources(), admission, notebooks);
        pools.publish();
        catalogue.operations().resume();
        loop.start(loadedRuns, config.get().policy());
        deliverer.start();
        pools.refresh();
        notebooks.refresh();
        return new Services(
                store,
                loop,
                loadedRuns,
                uploads,
                new Heartbeats(loop, registry, loadedRuns, callbacks, config),
                new Sessions(store),
                new Timelines(store),
                new Launcher(home, store, uploads, submissions),
                submissions,
                catalogue,
                images,
                notebooks,
                admission,
                new Runs(store, loop, loadedRuns, pools, admission),
                new RunViews(
                        store,
                        loop,
                        loadedRuns,
                        deliverer,
                        notifier,
                        run -> Stream.concat(registry.activities(run).stream(), storages.activities(run).stream())
                                .toList(),
                        pools,
                        notebooks),
                tasks,
                new TaskLogs(tasks, store, accounts),
                reasons,
                collector,
                deliverer,
                notifier,
                pools,
                accounts,
                new RetentionCleanup(config, store, collector, accounts),
                config);
    }

    public boolean idle() {
        return loop.read((scheduler, now) -> scheduler.idle())
                && loop.trouble().isEmpty()
                && !deliverer.busy()
                && !pools.busy()
                && !catalogue.operations().busy();
    }

    @Override
    public void close() throws InterruptedException {
        retentionCleanup.close();
        notebooks.close();
        heartbeats.close();
        catalogue.operations().close();
        deliverer.close();
        loop.close();
    }
}
