package dev.sortie.model.api;

import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import org.jspecify.annotations.Nullable;

/**
 * Which runs to list. What is null matches all.
 *
 * @param limit how many of the newest, beside all that are running; 0 for all
 */
public record RunQuery(
        int limit,
        @Nullable String project,
        @Nullable String user,
        @Nullable String team,
        @Nullable RunState state,
        @Nullable String pool) {
    public static RunQuery newest(int limit) {
        return new RunQuery(limit, null, null, null, null, null);
    }

    public boolean matches(RunRecord run) {
        return (project == null || project.equals(run.listing().project()))
                && (user == null || user.equals(run.terms().owner().user()))
                && (team == null || team.equals(run.terms().owner().team()))
                && (state == null || state == run.state())
                && (pool == null || run.listing().pools().contains(pool));
    }
}
