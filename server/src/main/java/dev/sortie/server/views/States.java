package dev.sortie.server.views;

import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.scheduler.Progress;
import dev.sortie.server.loop.Loop;
import dev.sortie.server.runs.Run;
import dev.sortie.store.Store;
import java.util.function.Function;

/** The states of a run's tasks: the loop's while the run is active, otherwise worked out from the store. */
public final class States {
    private record Rebuilt(RunRecord record, Progress progress) {}

    private final Loop loop;
    private final Store store;
    private volatile java.lang.ref.SoftReference<Rebuilt> last = new java.lang.ref.SoftReference<>(null);

    public States(Loop loop, Store store) {
        this.loop = loop;
        this.store = store;
    }

    /** The question may run on the loop's thread, so it must be quick and must copy what it returns. */
    public <T> T ask(Run run, Function<Progress, T> question) {
        return loop.read((scheduler, now) -> scheduler.progress(run.id()).map(question))
                .orElseGet(() -> question.apply(rebuilt(run)));
    }

    private Progress rebuilt(Run run) {
        RunRecord record = store.runs().require(run.id());
        Rebuilt known = last.get();
        if (known == null || !known.record().equals(record) || record.state() == RunState.RUNNING) {
            known = new Rebuilt(record, new Progress(store.runs().load(record, run.graph())));
            last = new java.lang.ref.SoftReference<>(known);
        }
        return known.progress();
    }
}
