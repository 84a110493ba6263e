package dev.sortie.client;

import dev.sortie.files.snapshot.Snapshot;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.RunView;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.state.RunState;
import java.util.Optional;

/** Submits a plan only if it has not been submitted before, as DPDispatcher does. */
public final class Reattach {
    private Reattach() {}

    /**
     * The run of the same name if one is still going. Otherwise the run of these very files: a new one, a failed one that
     * is now retried, or a finished one whose outputs are put in place again. A plan that may reuse nothing gets a new run.
     */
    public static RunView orSubmit(
            SortieClient client, RunId fresh, Snapshot snapshot, SortieClient.Submitter submitter) {
        Plan plan = snapshot.plan();
        RunId id = plan.cache() != CachePolicy.OFF
                ? new RunId(plan.name() + "-"
                        + Hash.of(Json.bytes(plan.trees())).hex().substring(0, 6))
                : fresh;
        Optional<RunView> earlier = find(client, plan.name())
                .filter(it -> it.state() == RunState.RUNNING)
                .or(() -> find(client, id.text()));
        if (earlier.isEmpty()) {
            try {
                return client.submit(id, snapshot, submitter);
            } catch (SortieException e) {
                // Another command may have submitted it just now.
                return find(client, id.text()).orElseThrow(() -> e);
            }
        }
        RunView run = earlier.get();
        if (run.state() == RunState.SUCCEEDED) {
            new Pull(client, run).toFolder(null);
        }
        return run.state() == RunState.SUCCEEDED || run.state() == RunState.RUNNING ? run : client.retry(run.id());
    }

    private static Optional<RunView> find(SortieClient client, String run) {
        try {
            return Optional.of(client.run(run));
        } catch (SortieException e) {
            if (e.code() != SortieException.Code.NOT_FOUND) {
                throw e;
            }
            return Optional.empty();
        }
    }
}
