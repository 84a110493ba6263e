package dev.sortie.scheduler;

import dev.sortie.model.state.Attempt;
import org.jspecify.annotations.Nullable;

/**
 * Where an attempt of a task with {@code workspace: resume} has left its workspace.
 *
 * @param node null in a pool that places work itself, where any node sees it
 * @param givenUp whether it has been given up, so that the task may run anywhere
 */
record WorkspacePlace(String pool, @Nullable String node, String site, boolean givenUp) {
    static WorkspacePlace of(Attempt attempt) {
        return new WorkspacePlace(
                attempt.pool(), attempt.seat() == null ? null : attempt.node(), attempt.site(), false);
    }

    WorkspacePlace giveUp() {
        return new WorkspacePlace(pool, node, site, true);
    }

    WorkspacePlace onAnyNode() {
        return new WorkspacePlace(pool, null, site, false);
    }

    boolean is(String otherPool, String otherSite) {
        return pool.equals(otherPool) && site.equals(otherSite);
    }

    String describe() {
        return node == null ? "pool '" + pool + "'" : node;
    }
}
