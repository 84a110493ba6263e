package dev.sortie.server.launch;

import dev.sortie.model.ImageName;
import dev.sortie.model.config.Config;
import dev.sortie.model.plan.PlannedTask;
import dev.sortie.model.plan.Templates;
import dev.sortie.pool.NodePaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the paths on nodes that a task names: its mounts, the folder that it runs in, and its image's file. */
public final class TaskPaths {
    private TaskPaths() {}

    /** Nothing for a run of the server's own account, which may name any. */
    public static Optional<NodePaths> of(Run run, PlannedTask task, Config config) {
        if (!run.terms().remote()) {
            return Optional.empty();
        }
        var paths = new ArrayList<>(TaskInputs.mounts(run, task).values());
        if (!task.spec().staged()) {
            paths.add(run.folder(task));
        }
        Optional.ofNullable(task.spec().environment().image())
                .map(it -> Templates.fill(it, task.params()))
                .filter(ImageName::isFile)
                .ifPresent(paths::add);
        List<String> roots = config.allowed(List.of(run.terms().owner().team()))
                // The config's reader takes trailing slashes off, which leaves nothing of "/".
                .map(it -> it.isEmpty() ? "/" : it)
                .filter(it -> it.startsWith("/"))
                .toList();
        return Optional.of(new NodePaths(paths, roots));
    }
}
