package dev.sortie.pools.aws.ecs;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Json;
import dev.sortie.model.config.Aws;
import dev.sortie.model.config.EcsConfig;
import dev.sortie.model.state.Amount;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Launch;
import dev.sortie.pools.orchestrator.Bundle;
import dev.sortie.pools.orchestrator.OrchestratorNode;
import dev.sortie.pools.orchestrator.ResultArchiveReader;
import dev.sortie.pools.orchestrator.TrackedAttempt;
import dev.sortie.runner.TrackedRunnerAttempt;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.ecs.model.Task;

/**
 * Runs a pool's attempts on one cluster. Each poll asks ECS about all tasks, and the exchange about all boxes. ECS says
 * whether a task is gone; only the box says whether the attempt ran, and how it ended.
 */
final class EcsNode extends OrchestratorNode<EcsNode.InTask> {
    private static final Logger LOG = LoggerFactory.getLogger(EcsNode.class);

    /** Where attempts are, whatever the config says by now. */
    record Site(String region, String cluster, EcsConfig.Exchange files) {}

    /** An attempt, and how far its task has got. */
    static final class InTask extends TrackedAttempt {
        final TaskSubmission submission;
        boolean staged;
        boolean stopSent;
        boolean hasResults;

        /** Whether a task is known to have taken the claim. */
        boolean claimed;

        @Nullable
        String arn;

        /** Null while ECS does not show it. */
        @Nullable
        TaskFacts facts;

        /** For how long the server has asked in vain for its task, or for its results. */
        Duration missed = Duration.ZERO;

        /** What it waits for another instance to have. */
        @Nullable
        Amount lacks;

        /** Null once the last poll has been acted on. */
        Exchange.@Nullable Box box;

        InTask(Launch launch, boolean adopted, TaskSubmission submission) {
            super(launch, adopted);
            this.submission = submission;
            staged = adopted;
        }

        void runsAs(String task) {
            arn = task;
            outsideName = task.substring(task.lastIndexOf('/') + 1);
            facts = null;
            box = null;
            stopSent = false;
            missed = Duration.ZERO;
            waits = "ECS has taken its task";
        }
    }

    private record Link(Aws account, EcsApi ecs, Definitions definitions, Exchange exchange) {}

    private final EcsPool pool;
    private final Site site;
    private final String family = "sortie-" + owner;
    private final Set<String> strayTasks = new LinkedHashSet<>();
    private final Set<String> strayBoxes = new LinkedHashSet<>();
    private volatile List<Amount> lacking = List.of();
    private volatile boolean placing;
    private @Nullable Link link;
    private boolean unsure = true;
    private long polledAt;

    EcsNode(EcsPool pool, String site) {
        super(pool, site);
        this.pool = pool;
        this.site = Json.read(site, Site.class);
    }

    /** What each attempt needs that ECS has found no room for in a cluster. */
    List<Amount> lacking(String cluster) {
        return cluster.equals(site.cluster()) ? lacking : List.of();
    }

    /** Whether ECS has yet to take some attempt. Unlike {@link #lacking}, this holds while it is being asked. */
    boolean placing() {
        return placing;
    }

    @Override
    protected InTask tracked(Launch launch, boolean adopted) {
        unsure |= adopted;
        return new InTask(launch, adopted, new TaskSubmission(pool, site, family, launch));
    }

    @Override
    protected String place() {
        return "ECS cluster " + site.cluster();
    }

    @Override
    protected void released(InTask tracked) {
        if (tracked.submitted) {
            strayBoxes.add(tracked.id());
        }
        if (tracked.arn != null && (tracked.facts == null || !tracked.facts.toldToStop())) {
            strayTasks.add(tracked.arn);
        }
    }

    @Override
    protected void talk() throws IOException {
        lacking = List.of();
        Link open = connect();
        boolean due =
                unsure || System.nanoTime() - polledAt >= pool.settings().poll().toNanos();
        if (unsure) {
            findTasks(open);
        }
        if (due) {
            poll(open);
        }
        unsure = false;
        admitted().forEach(it -> it.submitted = true);
        for (InTask tracked : trackedAttempts.values()) {
            if (tracked.submitted && tracked.free()) {
                advance(tracked, open);
            }
        }
        lacking = trackedAttempts.values().stream()
                .filter(it -> !it.ended() && it.lacks != null)
                .map(it -> requireNonNull(it.lacks))
                .toList();
        placing = trackedAttempts.values().stream().anyMatch(it -> !it.ended() && it.arn == null);
    }

    @Override
    protected boolean sweep() throws IOException {
        Link open = connect();
        if (trackedAttempts.isEmpty()) {
            findTasks(open);
            strayBoxes.addAll(open.exchange().survey().keySet());
        }
        for (String attempt : List.copyOf(strayBoxes)) {
            open.exchange().remove(attempt);
            strayBoxes.remove(attempt);
        }
        for (String task : List.copyOf(strayTasks)) {
            open.ecs().stop(site.cluster(), task, "Sortie has no use for it");
            strayTasks.remove(task);
        }
        if (trackedAttempts.isEmpty()) {
            open.definitions().removeAll();
        }
        return trackedAttempts.isEmpty();
    }

    @Override
    protected void rest() {
        Link open = link;
        link = null;
        lacking = List.of();
        placing = false;
        if (open != null) {
            open.ecs().close();
            try {
                open.exchange().close();
            } catch (IOException e) {
                LOG.warn("Could not tidy up {}: {}", site.files().server(), e.toString());
            }
        }
    }

    private Link connect() {
        Aws stated = pool.settings().account();
        var account = new Aws(
                site.region(),
                stated.endpoint(),
                stated.profile(),
                stated.accessKey(),
                stated.secretKey(),
                stated.sessionToken());
        Link open = link;
        if (open == null || !open.account().equals(account)) {
            rest();
            var ecs = new EcsApi(account);
            open = new Link(account, ecs, new Definitions(ecs, family), pool.exchange(site.files(), account, family));
            link = open;
        }
        return open;
    }

    private void findTasks(Link open) {
        for (Task task : open.ecs().startedBy(site.cluster(), family)) {
            InTask tracked = trackedAttempts.get(task.group());
            if (tracked == null) {
                strayTasks.add(task.taskArn());
            } else if (tracked.adopted && tracked.arn == null) {
                tracked.runsAs(task.taskArn());
            }
        }
    }

    private void poll(Link open) throws IOException {
        List<InTask> out = trackedAttempts.values().stream()
                .filter(it -> it.staged && !it.ended())
                .toList();
        Map<String, Task> tasks = open
                .ecs()
                .describe(
                        site.cluster(),
                        out.stream().map(it -> it.arn).filter(Objects::nonNull).toList())
                .stream()
                .collect(Collectors.toMap(Task::taskArn, it -> it));
        Map<String, Exchange.Box> boxes = open.exchange().survey();
        polledAt = System.nanoTime();
        boxes.keySet().stream().filter(it -> !trackedAttempts.containsKey(it)).forEach(strayBoxes::add);
        for (InTask tracked : out) {
            Task task = tracked.arn == null ? null : tasks.get(tracked.arn);
            // ECS forgets a stopped task after an hour.
            if (task != null || (tracked.facts != null && !tracked.facts.over())) {
                tracked.facts = task == null ? null : new TaskFacts(task);
            }
            boolean gone = tracked.facts == null ? tracked.adopted || tracked.arn != null : tracked.facts.over();
            tracked.missed = gone ? tracked.missed.plus(pool.settings().poll()) : Duration.ZERO;
            tracked.box = boxes.getOrDefault(tracked.id(), Exchange.Box.EMPTY);
            tracked.hasResults = tracked.box.done();
            if (tracked.facts != null) {
                pool.ran(tracked.launch, tracked.facts.digest());
                tracked.waits = "its task is " + tracked.facts.task().lastStatus() + " at ECS";
            }
        }
    }

    private void advance(InTask tracked, Link open) {
        Exchange.Box box = tracked.box;
        TaskFacts facts = tracked.facts;
        String arn = tracked.arn;
        if (box != null && box.claimedAt() > 0) {
            tracked.claimed = true;
            started(tracked, box.claimedAt());
        }
        if (!tracked.staged) {
            stage(tracked, open);
        } else if (tracked.wish != TrackedRunnerAttempt.Wish.RUN && !tracked.claimed && !tracked.started()) {
            tracked.lacks = null;
            call(tracked, () -> open.exchange().withdraw(tracked.id()), taken -> {
                tracked.claimed = !taken;
                if (taken) {
                    withdrawn(tracked);
                }
            });
        } else if (arn == null && !tracked.adopted) {
            submit(tracked, open);
        } else if (arn != null
                && !tracked.stopSent
                && facts != null
                && !facts.toldToStop()
                && (facts.broken() || (tracked.wish == TrackedRunnerAttempt.Wish.STOP && !tracked.hasResults))) {
            call(
                    tracked,
                    () -> {
                        open.ecs()
                                .stop(
                                        site.cluster(),
                                        arn,
                                        facts.broken() ? TaskFacts.BROKEN : "Sortie was asked to stop it");
                        return true;
                    },
                    sent -> tracked.stopSent = true);
        } else if (box != null) {
            tracked.box = null;
            // A task that has just been started may be missing for minutes.
            if (facts != null ? facts.over() : arn == null || box.done() || overdue(tracked)) {
                settle(tracked, open, box);
            } else if (!box.pieces().isEmpty()) {
                call(
                        tracked,
                        () -> {
                            open.exchange().follow(tracked.launch, box);
                            return true;
                        },
                        done -> {});
            }
        }
    }

    private void stage(InTask tracked, Link open) {
        Failure refusal = pool.refusal(tracked.launch).orElse(null);
        if (tracked.wish != TrackedRunnerAttempt.Wish.RUN) {
            withdrawn(tracked);
        } else if (refusal != null) {
            fail(tracked, refusal);
        } else {
            tracked.waits = "its files are being sent";
            transfer(
                    tracked,
                    () -> {
                        open.exchange()
                                .put(
                                        tracked.id(),
                                        new Bundle(tracked, pool.settings().tasks())::writeTo);
                        return true;
                    },
                    done -> tracked.staged = true);
        }
    }

    private void submit(InTask tracked, Link open) {
        tracked.lacks = null;
        Optional<String> paused = pool.overBudget().filter(it -> !tracked.claimed);
        if (paused.isPresent()) {
            tracked.waits = "the pool is paused, as " + paused.get();
            return;
        }
        call(tracked, () -> tracked.submission.send(open.ecs(), open.definitions()), outcome -> {
            if (outcome instanceof TaskSubmission.Accepted accepted) {
                tracked.runsAs(accepted.arn());
            } else if (outcome instanceof TaskSubmission.Unplaced unplaced) {
                tracked.lacks = unplaced.lacks();
                tracked.waits = unplaced.why()
                        + Optional.ofNullable(unplaced.lacks())
                                .flatMap(pool::outlook)
                                .map(it -> "; " + it)
                                .orElse("");
                tracked.pause(pool.settings().poll());
            } else if (outcome instanceof TaskSubmission.Refused refused) {
                call(tracked, () -> open.exchange().withdraw(tracked.id()), taken -> {
                    tracked.pause(pool.settings().poll());
                    if (taken) {
                        fail(tracked, new Failure(Failure.Kind.REFUSED, "could not start: " + refused.why()));
                    }
                });
            }
        });
    }

    /** For an attempt whose task is gone, or can't be found. */
    private void settle(InTask tracked, Link open, Exchange.Box box) {
        TaskFacts facts = tracked.facts;
        String arn = tracked.arn;
        Launch launch = tracked.launch;
        long startedAt = tracked.startedAt;
        boolean givenUp = tracked.givenUp();
        boolean overdue = overdue(tracked);
        Failure outside = tracked.wish == TrackedRunnerAttempt.Wish.STOP
                ? new Failure(Failure.Kind.STOPPED, "was stopped")
                : facts != null
                        ? facts.failure(launch, true)
                        : box.done()
                                ? new Failure(Failure.Kind.EVICTED, "was evicted: ECS stopped its task")
                                : new Failure(
                                        Failure.Kind.LOST,
                                        "was lost: ECS no longer knows its task, which left no results");
        this.<Runnable>transfer(
                tracked,
                () -> {
                    Optional<InputStream> results = open.exchange().results(tracked.id());
                    if (results.isPresent()) {
                        try (InputStream in = results.get()) {
                            Result result =
                                    ResultArchiveReader.read(launch, in).result(pool.name(), startedAt, outside);
                            return () -> finish(tracked, result);
                        } catch (IOException e) {
                            if (!givenUp && !(overdue && e instanceof EOFException)) {
                                throw e;
                            }
                        }
                    }
                    if (startedAt == 0 && open.exchange().withdraw(tracked.id())) {
                        return facts == null
                                ? () -> withdrawn(tracked)
                                : () -> fail(tracked, facts.failure(launch, false));
                    }
                    // If ECS started two tasks after all, the one that is gone may be the one that lost the claim.
                    Optional<Task> other = open.ecs().startedBy(site.cluster(), family).stream()
                            .filter(it -> tracked.id().equals(it.group())
                                    && !it.taskArn().equals(arn))
                            .findFirst();
                    if (other.isPresent()) {
                        return () -> tracked.runsAs(other.get().taskArn());
                    }
                    open.exchange().follow(launch, box);
                    return overdue || (givenUp && results.isPresent()) || (facts != null && !facts.endedWell())
                            ? () -> fail(tracked, outside)
                            : () -> {};
                },
                Runnable::run);
    }

    private boolean overdue(InTask tracked) {
        return tracked.missed.compareTo(pool.lostAfter()) > 0;
    }
}
