package dev.sortie.importers.nmtwizard.server;

import dev.sortie.importers.nmtwizard.NmtTask;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.store.CatalogueTable;
import dev.sortie.store.Store;
import java.util.HashMap;
import java.util.Map;

/**
 * What ties one of nmt-wizard's tasks to a step of a run.
 *
 * @param content the launch's, as it applies to this task
 * @param notes what has been said of it since, such as why it was terminated
 */
record LaunchedTask(NmtTask task, RunId run, String service, String content, Map<String, String> notes) {
    static CatalogueTable<LaunchedTask> table(Store store) {
        return new CatalogueTable<>(store, "nmt-task", LaunchedTask.class);
    }

    TaskId id() {
        return new TaskId(task.step(), 1);
    }

    LaunchedTask noting(String key, String value) {
        var more = new HashMap<>(notes);
        more.put(key, value);
        return new LaunchedTask(task, run, service, content, more);
    }
}
