package dev.sortie.model.plan;

import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a task's container differs from the usual. The pool has to allow its mounts.
 *
 * @param mounts each as {@code HOST_PATH:CONTAINER_PATH[:ro]}
 * @param workspace a second place at which the workspace is seen
 * @param dockerfile within the folder to build from, if it is not {@code Dockerfile}
 */
public record Container(
        List<String> mounts,
        boolean hostNetwork,
        boolean root,
        @Nullable String workspace,
        @Nullable String dockerfile) {
    public static final Container USUAL = new Container(List.of(), false, false, null, null);
    /** The shell function by which a task starts its image's own program. */
    public static final String ENTRYPOINT = "sortie_entrypoint";

    public Container {
        mounts = mounts.stream().map(Container::mount).toList();
        if ((workspace != null && !workspace.matches("/[^:,]+"))
                || (dockerfile != null && !Tree.isInside(dockerfile))) {
            throw SortieException.badInput(
                    "a container's 'workspace' is an absolute path, and its 'dockerfile' a path inside the folder of 'build'");
        }
    }

    /** A mount in its full form. */
    public static String mount(String text) {
        if (!text.matches("/[^:]*(:/[^:]*(:r[ow])?)?")) {
            throw SortieException.badInput("'" + text
                    + "' is not a mount; write /host/path:/container/path, with :ro after it if it is read-only");
        }
        return text.contains(":") ? text : text + ":" + text;
    }
}
