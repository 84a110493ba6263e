package dev.sortie.server.service;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.Submission;
import dev.sortie.model.plan.Need;
import dev.sortie.model.plan.Origin;
import dev.sortie.model.plan.PlanCheck;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.plan.TreeKeys;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.RunRecord;
import dev.sortie.server.loop.Backends;
import dev.sortie.server.loop.Loop;
import dev.sortie.server.runs.Cache;
import dev.sortie.server.runs.Catalog;
import dev.sortie.server.runs.Run;
import dev.sortie.server.views.Previews;
import dev.sortie.store.BlobStore;
import dev.sortie.store.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts, cancels and retries runs. */
public final class Runs {
    interface Exclusive<T> {
        T run() throws IOException;
    }

    private final Store store;
    private final Loop loop;
    private final Catalog catalog;
    private final Uploads uploads;
    private final Cache cache;
    private final Consumer<Run> preparePools;
    private final Backends backends;

    /** {@code preparePools} brings the pools that a run names up to date, or throws if it can't use them. */
    public Runs(
            Store store,
            Loop loop,
            Catalog catalog,
            Uploads uploads,
            Cache cache,
            Consumer<Run> preparePools,
            Backends backends) {
        this.store = store;
        this.loop = loop;
        this.catalog = catalog;
        this.uploads = uploads;
        this.cache = cache;
        this.preparePools = preparePools;
        this.backends = backends;
    }

    /** Accepts a run, durably. Submitting the same plan under the same id again changes nothing. */
    public void submit(RunId id, Submission submission) throws IOException {
        try {
            Run run = checked(id, submission);
            BlobStore.Lease lease = uploads.lease(id);
            checkRoom();
            for (Hash tree : Set.copyOf(run.plan().trees().values())) {
                if (!lease.has(tree)
                        || !store.blobs().read(tree, Tree.class).hashes().stream()
                                .allMatch(lease::has)) {
                    throw SortieException.conflict(
                            "not all files of the snapshot have been uploaded; run the command again");
                }
            }
            accept(run, lease.add(Json.bytes(run.plan())));
        } finally {
            uploads.release(id);
        }
    }

    public Preview preview(RunId id, Submission submission) {
        try {
            return Previews.of(checked(id, submission), store, cache, backends);
        } finally {
            uploads.release(id);
        }
    }

    /** Refuses, with the reason, when the server can take nothing more in. */
    public void checkRoom() {
        loop.trouble().or(backends::storeFull).ifPresent(why -> {
            throw SortieException.unavailable(why);
        });
    }

    public void cancel(RunRecord record, @Nullable String task) {
        Run run = catalog.get(record);
        Need which = task == null ? null : run.graph().find(task);
        loop.change(run, (scheduler, now) -> scheduler.cancel(run.id(), which, now));
    }

    public synchronized void retry(RunId id) {

        checkRoom();
        Optional<Counts> live = loop.read((scheduler, now) ->
                scheduler.progress(id).map(it -> Counts.sum(it.counts().values())));
        RunRecord record = store.runs().find(id.text());
        Counts counts = live.orElseGet(() -> Counts.sum(record.steps().values()));
        if (counts.ended() == counts.succeeded()) {
            throw SortieException.conflict(id + " has no failed, cancelled or skipped task to retry");
        }
        Run run = catalog.get(record);
        preparePools.accept(run);
        loop.change(run, (scheduler, now) -> {
            scheduler.admit(run.graph());
            if (scheduler.progress(id).isEmpty()) {
                // Read here, since only now is it certain that the run has left the loop and its record is final.
                scheduler.restore(store.runs().load(store.runs().find(id.text()), run.graph()), now);
            }
            run.forgetGathered();
            scheduler.retry(id);
        });
    }

    /** Does something that must not overlap with a submission or a retry. */
    synchronized <T> T exclusively(Exclusive<T> work) throws IOException {
        return work.run();
    }

    private synchronized void accept(Run run, Hash plan) throws IOException {
        Optional<RunRecord> existing = store.runs().get(run.id());
        if (existing.isPresent()) {
            if (!existing.get().plan().equals(plan)) {
                throw SortieException.conflict("another run already has the id " + run.id());
            }
            return;
        }
        checkRoom();
        store.files().saveEnvironment(run.id(), run.environment());
        catalog.add(run);
        long sequence = store.runs().lastSequence() + 1;
        loop.change(
                run,
                (scheduler, now) -> scheduler.submit(
                        RunRecord.submitted(run.id(), sequence, run.plan().name(), plan, now), run.graph(), now));
        if (store.runs().get(run.id()).isEmpty()) {
            throw SortieException.unavailable(run.id() + " is not recorded yet, and starts only once it is: "
                    + loop.trouble().orElse("the database can't be written"));
        }
    }

    private Run checked(RunId id, Submission submission) {

        var run = new Run(id, new TaskGraph(submission.plan()), submission.environment());
        Origin origin = run.plan().origin();
        if (!Path.of(origin.folder()).isAbsolute() || !Path.of(origin.out()).isAbsolute()) {
            throw SortieException.badInput("the run's folder and results folder must be absolute paths");
        }
        for (Step step : run.plan().steps()) {
            PlanCheck.check(run.graph(), step);
            if (step.jobs().stream()
                    .anyMatch(job ->
                            job.build() != null && !run.plan().trees().containsKey(TreeKeys.build(job.build())))) {
                throw SortieException.badInput(
                        "the snapshot lacks the folder that step '" + step.name() + "' builds its image from");
            }
            if (step.jobs().stream().anyMatch(job -> !job.staged()) && !Files.isDirectory(Path.of(origin.folder()))) {
                throw SortieException.badInput(
                        "step '" + step.name() + "' runs in place, but the server does not see " + origin.folder());
            }
        }
        for (String secret : run.secretNames()) {
            if (run.environment().getOrDefault(secret, "").isEmpty()) {
                throw SortieException.badInput(
                        "the secret " + secret + " has no value; export it in the shell that submits the run");
            }
        }
        if (run.environment().values().stream().anyMatch(it -> it.indexOf('\0') >= 0)) {
            throw SortieException.badInput("the environment holds a NUL character");
        }
        preparePools.accept(run);
        loop.read((scheduler, now) -> {
            scheduler.admit(run.graph());
            return run;
        });
        return run;
    }
}
