package dev.sortie.pools.batch;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Backoff;
import dev.sortie.model.Json;
import dev.sortie.model.Quantities;
import dev.sortie.model.Resources;
import dev.sortie.model.Shell;
import dev.sortie.model.Threads;
import dev.sortie.pools.batch.dialect.BatchConfig;
import dev.sortie.pools.batch.dialect.Dialect;
import dev.sortie.pools.batch.dialect.JobStatus;
import dev.sortie.runner.remote.NodeFolder;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pool's jobs: submits them, follows them in the scheduler's listing, and dismisses them. The scheduler's commands may
 * hang, so they run on a thread of their own, one at a time. A job's folder is written before it is submitted, and its
 * name is how it is found if the reply is lost.
 */
final class BatchJobs implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BatchJobs.class);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);
    private static final int FALSE_STARTS = 3;

    /** A refusal in unknown words, how often in a row it has come, and when the kind may be submitted again. */
    private record Refused(String why, int times, long until) {}

    final Map<String, Allocation> jobs = new LinkedHashMap<>();
    private final BatchPool pool;
    private final NodeFolder site;
    private final Consumer<Runnable> toOwner;
    private final BiConsumer<Resources, String> refused;
    private final ExecutorService commands = Executors.newSingleThreadExecutor(Threads.named("batch"));
    private final Map<Resources, Integer> falseStarts = new HashMap<>();
    /** These hold up only their own kind of task. */
    private final Map<Resources, Refused> refusedKinds = new HashMap<>();

    private final Set<String> toCancel = new LinkedHashSet<>();
    private boolean busy;
    private long polledAt = System.nanoTime();
    private long listedAt = System.nanoTime();
    private long submitAt = System.nanoTime();
    private int refusals;
    private boolean atLimit;
    private @Nullable String submitTrouble;
    private @Nullable String statusTrouble;

    /** {@code refused} is told, on the owner's thread, of a kind of task for which no job can run, and why. */
    BatchJobs(BatchPool pool, NodeFolder site, Consumer<Runnable> toOwner, BiConsumer<Resources, String> refused) {
        this.pool = pool;
        this.site = site;
        this.toOwner = toOwner;
        this.refused = refused;
    }

    /** A script whose reply {@link #restore} takes. */
    static ShellScript list() {
        return functions().call("list_jobs", Packing.KEY_START);
    }

    static ShellScript functions() {
        return ShellScript.of(BatchJobs.class, "jobs.sh");
    }

    void restore(String listing) {
        Arrays.stream(listing.split("\0"))
                .map(it -> it.split("\t", 4))
                .filter(it -> it.length == 4 && it[2].endsWith("}"))
                .forEach(it -> jobs.computeIfAbsent(it[0], name -> {
                    var job = new Allocation(name, Json.read(it[2], Packing.class));
                    // One that takes orders of another version finishes what it has, and gets no more.
                    job.dismissed = it[1].equals("0");
                    // It may have been accepted, so only its age shows that it is gone.
                    job.found = true;
                    job.id = pool.dialect().jobId(it[3]).orElse(null);
                    return job;
                }));
        polledAt = System.nanoTime() - pool.config().pace().poll().toNanos();
    }

    /** For each job that needs its folder, a file that shows that it still has it. */
    List<String> paths() {
        return withFolders().map(BatchJobs::packingPath).toList();
    }

    /** Ends the jobs whose {@linkplain #paths file} is gone, since nothing that they do would be seen. */
    void notePurged(Set<String> gone) {
        for (Allocation job :
                withFolders().filter(it -> gone.contains(packingPath(it))).toList()) {
            job.purged = true;
            job.dismissed = true;
            Optional.ofNullable(job.id).ifPresent(toCancel::add);
        }
    }

    private Stream<Allocation> withFolders() {
        return jobs.values().stream().filter(it -> !it.submitting && !it.settled && !it.purged);
    }

    private static String packingPath(Allocation job) {
        return "jobs/" + job.name + "/packing";
    }

    /** Starts the next command that is due, and returns the calls that pass notes to jobs. */
    ShellScript tend(List<JobPlanner.Waiting> waiting, boolean maySubmit) {
        BatchConfig.Pace pace = pool.config().pace();
        int places = atLimit && System.nanoTime() - submitAt < 0
                ? 0
                : pace.maxJobs()
                        - (int) jobs.values().stream()
                                .filter(Allocation::inQueue)
                                .count();
        refusedKinds
                .keySet()
                .retainAll(waiting.stream().map(JobPlanner.Waiting::kind).toList());
        JobPlanner.Plan plan = JobPlanner.plan(waiting, jobs.values(), places, pool::pack);
        Optional<Packing> next = plan.submit().stream()
                .filter(it -> Optional.ofNullable(refusedKinds.get(it.task()))
                        .filter(last -> System.nanoTime() - last.until() < 0)
                        .isEmpty())
                .findFirst();
        var notes = new ShellScript();
        for (Allocation job : plan.dismiss()) {
            job.dismissed = true;
            notes.call("leave_note", job.name, "drain");
            if (job.waiting() && job.id != null) {
                toCancel.add(job.id);
            }
        }
        if (busy) {
            return notes;
        }
        if (!toCancel.isEmpty()) {
            cancel();
        } else if (!jobs.isEmpty()
                && System.nanoTime() - polledAt >= pace.poll().toNanos()) {
            poll();
        } else if (maySubmit && next.isPresent() && System.nanoTime() - submitAt >= 0) {
            submit(next.get());
        }
        return notes;
    }

    /** Notes a job's end. {@code output} is the end of what it printed. */
    void ended(Allocation job, String output) {
        job.settled = true;
        Resources kind = job.packing.task();
        if (job.node != null) {
            falseStarts.remove(kind);
            submitAt = atLimit ? System.nanoTime() : submitAt;
        } else if (job.id != null
                && (job.stuck
                        || (!job.dismissed && (job.listed == null || job.listed.state() != JobStatus.State.EVICTED)))) {
            String why = "job " + job.id + " ended before it could take a task"
                    + (job.listed == null ? "" : " (" + job.listed.reason() + ")")
                    + (output.isEmpty() ? "" : ": " + output);
            pause(why, false);
            if (falseStarts.merge(kind, 1, Integer::sum) >= FALSE_STARTS) {
                falseStarts.remove(kind);
                refused.accept(kind, why);
            }
        }
    }

    /** Why tasks of a kind have not started, in the scheduler's own words where it has any. */
    String whyWaiting(Resources kind) {
        List<Allocation> own = jobs.values().stream()
                .filter(it -> it.open() && it.packing.task().equals(kind))
                .toList();
        var parts = new StringJoiner("; ");
        long running = own.stream().filter(it -> it.node != null).count();
        if (running > 0) {
            parts.add(Quantities.count(running, "job") + " running, with "
                    + Quantities.count(
                            own.stream().mapToLong(it -> it.running.size()).sum(), "task"));
        }
        own.stream()
                .filter(it -> it.node == null)
                .collect(Collectors.groupingBy(
                        it -> it.listed == null ? "just submitted" : it.listed.reason(),
                        TreeMap::new,
                        Collectors.toList()))
                .forEach((reason, alike) -> parts.add((alike.size() == 1
                                ? "job " + requireNonNullElse(alike.get(0).id, alike.get(0).name)
                                : alike.size() + " jobs")
                        + " queued (" + reason + ")"));
        if (jobs.values().stream().filter(Allocation::inQueue).count()
                >= pool.config().pace().maxJobs()) {
            parts.add("that is all that 'max_jobs' allows");
        }
        problem().ifPresent(parts::add);
        Optional.ofNullable(refusedKinds.get(kind)).ifPresent(it -> parts.add(it.why()));
        return parts.setEmptyValue("a job is about to be submitted").toString();
    }

    /** Whether tasks of a kind wait for more than a free slot. */
    boolean stalled(Resources kind) {
        return problem().isPresent()
                || refusedKinds.containsKey(kind)
                || jobs.values().stream()
                        .filter(it -> it.inQueue() && it.packing.task().equals(kind))
                        .map(it -> it.listed != null && it.waiting())
                        .reduce(Boolean::logicalAnd)
                        .orElse(false);
    }

    /** Whether it has no job, and nothing to do. */
    boolean idle() {
        return jobs.isEmpty() && toCancel.isEmpty() && !busy;
    }

    private Optional<String> problem() {
        return Optional.ofNullable(statusTrouble != null ? statusTrouble : submitTrouble);
    }

    private void submit(Packing packing) {
        var job = new Allocation(
                pool.jobPrefix(site.path("")) + UUID.randomUUID().toString().substring(0, 6), packing);
        job.submitting = true;
        jobs.put(job.name, job);
        String script = functions()
                .call(
                        "submit_job",
                        site.path("jobs/" + job.name),
                        pool.script(job.name, packing, site.path(".")),
                        Json.write(packing),
                        pool.dialect().submit(job.name))
                .text();
        inBackground(() -> {
            try {
                String reply = pool.ask(script);
                Dialect.Refusal refusal = pool.dialect().refusal(reply);
                boolean alone = refusal == Dialect.Refusal.OTHER
                        && pool.dialect().jobId(reply).isEmpty()
                        && userHasNoJob();
                return () -> submitted(job, reply, refusal, alone);
            } catch (IOException e) {
                return () -> submitted(job, String.valueOf(e.getMessage()), Dialect.Refusal.UNCLEAR, false);
            }
        });
    }

    /** If so, no limit on jobs can be the cause of a refusal. */
    private boolean userHasNoJob() {
        QueueStatusCache.Listing listing = pool.listing();
        return listing.failure() == null
                && listing.jobs().values().stream().allMatch(it -> it.state().ended());
    }

    /** {@code refusal} counts only if the reply has no id. */
    private void submitted(Allocation job, String reply, Dialect.Refusal refusal, boolean userHasNoJob) {
        job.submitting = false;
        job.submittedAt = System.nanoTime();
        job.id = pool.dialect().jobId(reply).orElse(null);
        if (job.id != null) {
            refusedKinds.remove(job.packing.task());
            refusals = 0;
            atLimit = false;
            submitTrouble = null;
            submitAt = System.nanoTime() + pool.config().pace().submitPause().toNanos();
            if (job.dismissed) {
                toCancel.add(job.id);
            }
            return;
        }
        String said = Session.lastOf(reply, "no reply");
        job.settled = refusal != Dialect.Refusal.UNCLEAR;
        switch (refusal) {
            case LIMIT -> pause("the scheduler takes no more jobs for now (" + said + ")", true);
            case NEVER -> {
                if (jobs.values().stream()
                        .anyMatch(it ->
                                it.open() && it.id != null && it.packing.task().equals(job.packing.task()))) {
                    pause("the scheduler refused another job (" + said + ")", false);
                } else {
                    refused.accept(job.packing.task(), "the scheduler refused its job: " + said);
                }
            }
            case UNCLEAR -> pause("it is unclear whether the last job was accepted (" + said + ")", false);
            case OTHER ->
                refusedInOtherWords(job.packing.task(), "the scheduler refused its job: " + said, userHasNoJob);
        }
    }

    private void refusedInOtherWords(Resources kind, String why, boolean userHasNoJob) {
        Refused last = refusedKinds.remove(kind);
        if (last != null && userHasNoJob && jobs.values().stream().noneMatch(Allocation::inQueue)) {
            refused.accept(kind, why);
        } else {
            int times = last == null ? 1 : last.times() + 1;
            refusedKinds.put(kind, new Refused(why, times, afterPause(times)));
        }
    }

    private long afterPause(int times) {
        var backoff = new Backoff(pool.config().pace().poll().toMillis(), LONGEST_PAUSE.toMillis());
        return System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(backoff.millisAfter(times));
    }

    private void pause(String why, boolean limit) {
        if (submitTrouble == null) {
            LOG.info("Pool {} waits before it submits again: {}", pool.name(), why);
        }
        submitTrouble = why;
        atLimit = limit;
        submitAt = afterPause(++refusals);
    }

    private void poll() {
        List<String> absent = jobs.values().stream()
                .filter(it -> it.absent() && !it.settled && !it.dismissed)
                .map(it -> it.id)
                .filter(Objects::nonNull)
                .toList();
        inBackground(() -> {
            QueueStatusCache.Listing listing = pool.listing();
            var all = new HashMap<String, JobStatus>();
            try {
                if (!absent.isEmpty() && listing.failure() == null) {
                    all.putAll(QueueStatusCache.byName(
                            pool.dialect().remembered(pool.ask(pool.dialect().history(absent)))));
                }
            } catch (IOException e) {
                LOG.debug("The cluster keeps no history, so heartbeats decide", e);
            }
            all.putAll(listing.jobs());
            return () -> polled(new QueueStatusCache.Listing(listing.askedAt(), all, listing.failure()));
        });
    }

    private void polled(QueueStatusCache.Listing listing) {
        polledAt = System.nanoTime();
        statusTrouble = listing.failure() == null
                ? null
                : "the scheduler's status can't be read (" + listing.failure() + "), and jobs go on meanwhile";
        if (listing.failure() != null || listing.askedAt() == listedAt) {
            return;
        }
        listedAt = listing.askedAt();
        for (Allocation job : jobs.values()) {
            if (!job.submitting && listing.askedAt() - job.submittedAt > 0) {
                boolean unnamed = job.id == null;
                job.see(listing.jobs().get(job.name));
                if (job.id != null
                        && job.inQueue()
                        && job.silentFor(
                                pool.lostAfter().plus(pool.config().pace().diskDelay()))) {
                    job.frozen = true;
                    toCancel.add(job.id);
                }
                submitTrouble = unnamed && job.id != null && !atLimit ? null : submitTrouble;
            }
        }
        // This also catches a job that was accepted after Sortie had given it up.
        listing.jobs().values().stream()
                .filter(it -> it.name().startsWith(pool.jobPrefix(site.path("")))
                        && !it.state().ended())
                .forEach(listed -> {
                    Allocation job = jobs.get(listed.name());
                    if (job != null && listed.state() == JobStatus.State.STUCK) {
                        job.stuck = true;
                        job.dismissed = true;
                    }
                    if ((job == null || job.dismissed)
                            && listed.state() != JobStatus.State.RUNNING
                            && (job == null || job.node == null)) {
                        toCancel.add(listed.id());
                    }
                });
    }

    private void cancel() {
        String command =
                pool.dialect().cancel(toCancel.stream().map(Shell::quote).toList());
        toCancel.clear();
        inBackground(() -> {
            try {
                pool.ask(command);
            } catch (IOException e) {
                LOG.debug("A job that is still listed is cancelled again", e);
            }
            return () -> {};
        });
    }

    private void inBackground(Supplier<Runnable> command) {
        busy = true;
        commands.execute(() -> {
            Runnable then = command.get();
            toOwner.accept(() -> {
                busy = false;
                then.run();
            });
        });
    }

    /** Jobs that were dismissed are still cancelled. The others go on. */
    @Override
    public void close() throws InterruptedException {
        if (!toCancel.isEmpty()) {
            cancel();
        }
        commands.shutdown();
        commands.awaitTermination(5, TimeUnit.SECONDS);
    }
}
