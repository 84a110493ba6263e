package dev.sortie.server.catalogue;

import dev.sortie.files.Home;
import dev.sortie.model.Hash;
import dev.sortie.model.config.Config;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.operations.Operations;
import dev.sortie.server.storage.Downloads;
import dev.sortie.server.storage.Fetcher;
import dev.sortie.server.storage.Storages;
import dev.sortie.server.tasks.TaskViews;
import dev.sortie.store.Store;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The catalogue's parts, wired together. */
public record Catalogue(Datasets datasets, Models models, Operations operations, RunSources runs, Sources sources) {
    public static Catalogue of(
            Home home,
            Store store,
            Supplier<Config> config,
            LoadedRuns loadedRuns,
            TaskViews tasks,
            Storages storages,
            Sources.Folders folders) {
        var catalogueFiles = new CatalogueFiles(store, loadedRuns);
        var fetcher = new Fetcher(home, storages, store.blobs());
        var operations = new Operations(store, home);
        var datasets = new Datasets(store, catalogueFiles, fetcher, operations);
        var models = new Models(store, catalogueFiles, new Downloads(storages, store.blobs()), operations, config);
        var runs = new RunSources(store, loadedRuns, tasks);
        return new Catalogue(
                datasets,
                models,
                operations,
                runs,
                new Sources(home, store, config, fetcher, datasets, models, runs, folders));
    }

    /** Those that nodes may keep. */
    public Stream<Hash> trees() {
        return datasets.trees();
    }
}
