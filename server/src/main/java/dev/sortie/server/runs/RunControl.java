package dev.sortie.server.runs;

import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Dependency;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.RunRecord;
import dev.sortie.server.launch.LoadedRuns;
import dev.sortie.server.launch.Run;
import dev.sortie.server.loop.SchedulerLoop;
import dev.sortie.server.pools.PoolManager;
import dev.sortie.server.uploads.RoomCheck;
import dev.sortie.server.uploads.SubmissionLock;
import dev.sortie.store.Store;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Cancels, retries and reorders runs. */
public final class RunControl {
    private final Store store;
    private final SchedulerLoop loop;
    private final LoadedRuns loadedRuns;
    private final PoolManager pools;
    private final SubmissionLock lock;
    private final RoomCheck room;

    public RunControl(
            Store store,
            SchedulerLoop loop,
            LoadedRuns loadedRuns,
            PoolManager pools,
            SubmissionLock lock,
            RoomCheck room) {
        this.room = room;
        this.store = store;
        this.loop = loop;
        this.loadedRuns = loadedRuns;
        this.pools = pools;
        this.lock = lock;
    }

    public void cancel(RunRecord record, @Nullable String task) {
        Run run = loadedRuns.get(record);
        Dependency which = task == null ? null : run.graph().find(task);
        loop.change(run, (scheduler, now) -> scheduler.cancel(run.id(), which, now));
    }

    public void prioritize(RunRecord record, @Nullable String step, String priority) {
        Run run = loadedRuns.get(record);
        String name = step == null ? null : run.graph().step(step).name();
        int value = Quantities.integer(priority, -TaskSpec.MAX_PRIORITY, TaskSpec.MAX_PRIORITY);
        loop.change(run, (scheduler, now) -> scheduler.prioritize(run.id(), name, value, now));
    }

    public void retry(RunId id) {
        lock.withoutRetryOf(
                id.text(),
                () -> lock.exclusively(() -> {
                    reopen(id);
                    return id;
                }));
    }

    private void reopen(RunId id) {
        room.require();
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
