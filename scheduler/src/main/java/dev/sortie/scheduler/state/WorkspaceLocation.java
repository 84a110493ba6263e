package dev.sortie.scheduler.state;

import dev.sortie.model.state.Attempt;
import org.jspecify.annotations.Nullable;

/**
 * Where an attempt of a task with {@code workspace: resume} has left its workspace.
 *
 * @param node null in a pool that places work itself, where any node sees it
 * @param givenUp whether it has been given up, so that the task may run anywhere
 */
public record WorkspaceLocation(String pool, @Nullable String node, String site, boolean givenUp) {
    public static WorkspaceLocation of(Attempt attempt) {
        return new WorkspaceLocation(
                attempt.pool(), attempt.seat() == null ? null : attempt.node(), attempt.site(), false);
    }

    public WorkspaceLocation giveUp() {
        return new WorkspaceLocation(pool, node, site, true);
    }

    public WorkspaceLocation onAnyNode() {
        return new WorkspaceLocation(pool, null, site, false);
    }

    public boolean is(String otherPool, String otherSite) {
        return pool.equals(otherPool) && site.equals(otherSite);
    }

    public String describe() {
        return node == null ? "pool '" + pool + "'" : node;
    }
}
