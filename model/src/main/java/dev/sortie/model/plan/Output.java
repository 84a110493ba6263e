package dev.sortie.model.plan;

import dev.sortie.model.Glob;
import dev.sortie.model.Value;
import java.util.Map;

/** A file, folder or glob that a task leaves in its workspace. An unsaved one serves other tasks and the cache, but is not delivered. */
public record Output(String path, boolean optional, boolean unsaved) {
    public Glob glob(Map<String, Value> params) {
        return Templates.fillGlob(path, params);
    }
}
