package dev.sortie.backend.runner;

import dev.sortie.backend.Backend;
import dev.sortie.backend.Launch;
import dev.sortie.backend.runner.Tracked.Stage;
import dev.sortie.backend.runner.Tracked.Wish;
import dev.sortie.files.Disk;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Threads;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Observation;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs attempts through the runner of one node. One thread owns the bookkeeping and talks to the runner; staging and
 * collecting happen on others.
 *
 * <p>An order is sent once. When it is unclear whether it arrived, the attempt is withdrawn: either that wins the claim
 * and the scheduler makes a new attempt, or the runner has it. So a live workspace is never staged again.
 */
public final class RunnerNode implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(RunnerNode.class);
    private static final long CHECK_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long FOLLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(900);

    /** A slot rings only after a batch. While an offer is out, the journal is also read this often. */
    private static final long LOOK_MILLIS = 40;
    /** The same where each look is a trip to the node. Rare looks make large batches of all that follows from them. */
    private static final long REMOTE_LOOK_MILLIS = 300;

    /** Who the node is, and how long its tasks get between TERM and KILL. */
    public record Settings(String pool, String node, LongSupplier graceSeconds) {}

    private final Settings settings;
    private final RunnerLink link;
    private final Workspaces workspaces;
    private final Venue venue;
    private final Consumer<List<Observation>> reports;
    private final Slots slots;
    private final FileWork files;
    private final Thread thread;
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
    private final List<Runnable> ordered = new ArrayList<>();

    private final Map<String, Tracked> tracked = new LinkedHashMap<>();
    private final List<Tracked> staged = new ArrayList<>();
    private final List<Observation> unreported = new ArrayList<>();
    private volatile boolean closing;
    private boolean begun;
    /** Whether the runner has to be looked at afresh: at first, after a failure, and for newly adopted attempts. */
    private boolean unsure = true;

    private long followedAt = System.nanoTime();
    private long readAt = System.nanoTime();
    private boolean rung;
    private boolean mustAsk;
    private boolean clean = true;
    private boolean silent;
    private long checkedAt = System.nanoTime() - CHECK_NANOS;

    public RunnerNode(
            Settings settings,
            RunnerLink link,
            Workspaces workspaces,
            Venue venue,
            Consumer<List<Observation>> reports) {
        this.venue = venue;
        this.settings = settings;
        this.link = link;
        this.workspaces = workspaces;
        this.reports = reports;
        slots = new Slots(link);
        files = new FileWork(settings.node(), workspaces, venue, inbox::add, new FileWork.Listener() {
            @Override
            public void staged(Tracked attempt) {
                staged.add(attempt);
            }

            @Override
            public void finished(Tracked attempt, Observation last) {
                finish(attempt, last);
            }

            @Override
            public void unfit(@Nullable String reason) {
                unreported.add(new Observation.Unfit(settings.pool(), settings.node(), reason));
            }
        });
        thread = Threads.named("node-" + settings.node()).newThread(this::serve);
    }

    @Override
    public void start(Launch launch) {
        ordered.add(() -> {
            var attempt = new Tracked(launch, Stage.STAGING);
            if (tracked.putIfAbsent(launch.id().toString(), attempt) == null) {
                clean = false;
                files.stage(attempt);
            }
        });
    }

    @Override
    public void adopt(Launch launch) {
        ordered.add(() -> {
            Tracked known = tracked.putIfAbsent(launch.id().toString(), new Tracked(launch, Stage.OFFERED));
            if (known == null) {
                unsure = true;
                clean = false;
            } else if (known.lastReport != null) {
                unreported.add(known.lastReport);
            }
        });
    }

    @Override
    public void withdraw(AttemptId id) {
        ordered.add(() -> wish(tracked.get(id.toString()), Wish.WITHDRAW));
    }

    @Override
    public void stop(AttemptId id) {
        ordered.add(() -> wish(tracked.get(id.toString()), Wish.STOP));
    }

    @Override
    public void release(Attempt attempt) {
        ordered.add(() -> {
            Tracked known = tracked.remove(attempt.id().toString());
            if (known != null) {
                files.release(known.launch, attempt.phase());
            }
        });
    }

    @Override
    public void flush() {
        if (!ordered.isEmpty()) {
            List<Runnable> batch = List.copyOf(ordered);
            ordered.clear();
            inbox.add(() -> batch.forEach(Runnable::run));
        }
        if (!begun) {
            begun = true;
            thread.start();
        }
    }

    @Override
    public void close() {
        closing = true;
        inbox.add(() -> {});
        try {
            thread.join(TimeUnit.SECONDS.toMillis(20));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void serve() {
        try (link;
                files) {
            for (boolean last = false; !last; ) {
                Runnable first = inbox.poll(awaitsStart() ? untilNextLook() : 1000, TimeUnit.MILLISECONDS);
                last = closing;
                var batch = new ArrayList<Runnable>(first == null ? List.of() : List.of(first));
                inbox.drainTo(batch);
                batch.forEach(Runnable::run);
                files.flush();
                talk();
                files.flush();
                giveBackStaged();
                report();
            }
            if (!clean && !silent) {
                retire(slots.numbers().stream()
                        .filter(it -> !busySlots().contains(it))
                        .toList());
            }
        } catch (IOException | InterruptedException e) {
            LOG.warn("Could not tidy up on {}: {}", settings.node(), e.toString());
        }
    }

    private long untilNextLook() {
        long every = workspaces.remote() ? REMOTE_LOOK_MILLIS : LOOK_MILLIS;
        return Math.max(0, every - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - readAt));
    }

    private boolean awaitsStart() {
        return !silent && tracked.values().stream().anyMatch(it -> it.stage == Stage.OFFERED);
    }

    /** Does all that is due with the runner. Whatever fails here, no attempt is taken to have ended. */
    private void talk() {
        boolean due = System.nanoTime() - checkedAt >= CHECK_NANOS;
        if (silent ? !due : clean) {
            return;
        }
        try {
            if (unsure) {
                link.connect(() -> inbox.add(() -> rung = true));
                link.rewindJournal();
            }
            if (unsure || due) {
                check();
            }
            offerStaged();
            if (rung || untilNextLook() == 0) {
                readJournal();
            }
            if (System.nanoTime() - followedAt >= FOLLOW_NANOS) {
                followedAt = System.nanoTime();
                files.follow(withRunner(it -> it.stage == Stage.RUNNING).stream()
                        .map(it -> it.launch)
                        .toList());
            }
            if (mustAsk || due) {
                ask();
            }
            slots.flush();
            if (due) {
                retire(slots.idle(busySlots()));
            }
            if (silent) {
                silent = false;
                files.recover();
                unreported.add(new Observation.Heard(settings.pool(), settings.node()));
            }
        } catch (IOException e) {
            String reason = e instanceof FileSystemException || Disk.isFull(e)
                    ? Disk.describe(e, "its runner")
                    : String.valueOf(e.getMessage());
            if (!silent) {
                LOG.warn("Node {} is silent: {}", settings.node(), reason);
            }
            slots.distrust();
            silent = true;
            unsure = true;
            checkedAt = System.nanoTime();
            unreported.add(new Observation.Silent(settings.pool(), settings.node(), reason));
        }
    }

    private void check() throws IOException {
        checkedAt = System.nanoTime();
        Set<Integer> dead = slots.check();
        readJournal();
        if (unsure) {
            workspaces.prepareClaims(
                    withRunner(it -> true).stream().map(it -> it.launch).toList());
        }
        for (Tracked attempt : withRunner(it -> true)) {
            if (!slots.has(attempt.slot)) {
                dead.add(attempt.slot);
            } else if (unsure && attempt.stage == Stage.OFFERED) {
                attempt.passAsked = false;
                wish(attempt, Wish.WITHDRAW);
            }
        }
        for (int slot : dead) {
            List<Tracked> held = withRunner(it -> it.slot == slot);
            slots.reap(slot, held.stream().mapToInt(it -> it.group).max().orElse(0), idsAndLogs(held));
        }
        readJournal();
        unsure = false;
    }

    private void retire(List<Integer> idle) throws IOException {
        for (int slot : idle) {
            slots.reap(slot, 0, List.of());
        }
        if (tracked.isEmpty() && slots.isEmpty()) {
            link.clearJournal();
            venue.tidy();
            workspaces.tidy();
            clean = true;
            unsure = true;
        }
    }

    private void offerStaged() throws IOException {
        for (Tracked attempt : staged) {
            if (attempt.stage == Stage.STAGING && attempt.wish == Wish.RUN) {
                if (!slots.has(attempt.slot)) {
                    slots.start(attempt.slot);
                }
                attempt.stage = Stage.OFFERED;
                Workspaces.Place place = workspaces.place(attempt.launch);
                slots.offer(
                        attempt.slot,
                        attempt.launch,
                        venue.command(attempt.launch, place),
                        place,
                        settings.graceSeconds().getAsLong());
            }
        }
        slots.flush();
    }

    /** What is staged but unwanted, or can't be offered now, was never sent, so it is free to go elsewhere. */
    private void giveBackStaged() {
        staged.stream()
                .filter(it -> it.stage == Stage.STAGING && (silent || it.wish != Wish.RUN))
                .forEach(it -> finish(it, new Observation.Withdrawn(it.launch.id())));
        staged.removeIf(it -> it.stage != Stage.STAGING);
    }

    private void wish(@Nullable Tracked attempt, Wish wish) {
        if (attempt != null && attempt.wish.compareTo(wish) < 0) {
            attempt.wish = wish;
            if (attempt.stage == Stage.STAGING && attempt.preparing) {
                finish(attempt, new Observation.Withdrawn(attempt.launch.id()));
            }
        }
        mustAsk = true;
    }

    /** Tells the runner what to withdraw and stop. This is repeated until the journal says that it is done. */
    private void ask() throws IOException {
        mustAsk = false;
        List<Tracked> asked = withRunner(Tracked::needsAsking);
        for (List<Tracked> group : asked.stream()
                .collect(Collectors.groupingBy(it -> it.slot + " " + it.wish))
                .values()) {
            var arguments = new ArrayList<>(List.of(Integer.toString(group.get(0).slot)));
            arguments.addAll(idsAndLogs(group));
            link.call(group.get(0).wish == Wish.STOP ? "stop" : "withdraw", arguments);
        }
        readJournal();
        for (Tracked attempt : asked) {
            // Claimed, but not yet seen to start: perhaps by an earlier withdrawal that died before it could say so.
            if (attempt.stage == Stage.OFFERED && !attempt.passAsked && slots.has(attempt.slot)) {
                attempt.passAsked = true;
                slots.askToPass(attempt.slot, attempt.launch.id());
            }
        }
    }

    private void readJournal() throws IOException {
        rung = false;
        readAt = System.nanoTime();
        for (List<String> lines = link.readJournal(); !lines.isEmpty(); lines = link.readJournal()) {
            lines.forEach(line -> JournalRecord.parse(line).ifPresent(this::take));
        }
    }

    private void take(JournalRecord record) {
        Tracked attempt = tracked.get(record.attempt());
        if (attempt == null || !attempt.withRunner()) {
            return;
        }
        AttemptId id = attempt.launch.id();
        switch (record.kind()) {
            case STARTED -> {
                attempt.stage = Stage.RUNNING;
                attempt.startedAt = record.millis();
                attempt.group = record.number();
                tell(attempt, new Observation.Started(id, settings.node(), record.millis()));
            }
            case WITHDRAWN, PASSED -> {
                if (attempt.stage == Stage.OFFERED) {
                    finish(attempt, new Observation.Withdrawn(id));
                }
            }
            case ENDED, LOST -> collect(attempt, record);
        }
    }

    private void collect(Tracked attempt, JournalRecord end) {
        attempt.stage = Stage.COLLECTING;
        if (!attempt.launch.job().outputs().isEmpty() || workspaces.remote()) {
            tell(attempt, new Observation.Exited(attempt.launch.id()));
        }
        files.collect(attempt, end);
    }

    private void finish(Tracked attempt, Observation last) {
        attempt.stage = Stage.REPORTED;
        tell(attempt, last);
    }

    private void tell(Tracked attempt, Observation observation) {
        attempt.lastReport = observation;
        unreported.add(observation);
    }

    private void report() {
        if (!unreported.isEmpty()) {
            reports.accept(List.copyOf(unreported));
            unreported.clear();
        }
    }

    private List<Tracked> withRunner(Predicate<Tracked> test) {
        return tracked.values().stream()
                .filter(Tracked::withRunner)
                .filter(test)
                .toList();
    }

    private Set<Integer> busySlots() {
        return tracked.values().stream()
                .filter(it -> it.stage.compareTo(Stage.RUNNING) <= 0)
                .map(it -> it.slot)
                .collect(Collectors.toSet());
    }

    private List<String> idsAndLogs(List<Tracked> attempts) {
        return attempts.stream()
                .flatMap(it -> Stream.of(
                        it.launch.id().toString(), workspaces.place(it.launch).log()))
                .toList();
    }
}
