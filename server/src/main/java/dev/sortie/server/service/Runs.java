package dev.sortie.server.service;

import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Need;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.RunRecord;
import dev.sortie.server.loop.Loop;
import dev.sortie.server.runs.LoadedRuns;
import dev.sortie.server.runs.Run;
import dev.sortie.store.Store;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Cancels, retries and reorders runs. */
public final class Runs {
    private final Store store;
    private final Loop loop;
    private final LoadedRuns loadedRuns;
    private final Pools pools;
    private final Admission admission;

    Runs(Store store, Loop loop, LoadedRuns loadedRuns, Pools pools, Admission admission) {
        this.store = store;
        this.loop = loop;
        this.loadedRuns = loadedRuns;
        this.pools = pools;
        this.admission = admission;
    }

    public void cancel(RunRecord record, @Nullable String task) {
        Run run = loadedRuns.get(record);
        Need which = task == null ? null : run.graph().find(task);
        loop.change(run, (scheduler, now) -> scheduler.cancel(run.id(), which, now));
    }

    public void prioritize(RunRecord record, @Nullable String step, String priority) {
        Run run = loadedRuns.get(record);
        String name = step == null ? null : run.graph().step(step).name();
        int value = Quantities.integer(priority, -TaskSpec.MAX_PRIORITY, TaskSpec.MAX_PRIORITY);
        loop.change(run, (scheduler, now) -> scheduler.prioritize(run.id(), name, value, now));
    }

    public void retry(RunId id) {
        admission.withoutRetryOf(
                id.text(),
                () -> admission.exclusively(() -> {
                    reopen(id);
                    return id;
                }));
    }

    private void reopen(RunId id) {
        admission.checkRoom();
        Optional<Counts> live = loop.read((scheduler, now) ->
                scheduler.progress(id).map(it -> Counts.sum(it.counts().values())));
        RunRecord record = store.runs().require(id);
        Counts counts = live.orElseGet(() -> Counts.sum(record.steps().values()));
        if (counts.ended() == counts.succeeded()) {
            throw SortieException.conflict(id + " has no failed, cancelled or skipped task to retry");
        }
        Run run = loadedRuns.get(record);
        pools.prepareFor(run);
        loop.change(run, (scheduler, now) -> {
            scheduler.admit(run.id(), run.graph(), run.terms().owner());
            if (scheduler.progress(id).isEmpty()) {
                // Read here, since only now is it certain that the run has left the loop and its record is final.
                scheduler.restore(store.runs().load(store.runs().require(id), run.graph()), now);
            }

            scheduler.retry(id);
        });
    }
}
