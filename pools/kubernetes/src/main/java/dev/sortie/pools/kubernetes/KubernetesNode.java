package dev.sortie.pools.kubernetes;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Result;
import dev.sortie.pool.Launch;
import dev.sortie.pools.orchestrator.Bundle;
import dev.sortie.pools.orchestrator.OrchestratorNode;
import dev.sortie.pools.orchestrator.ResultArchiveReader;
import dev.sortie.runner.TrackedRunnerAttempt;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs a pool's attempts in one namespace. A pod does nothing until the server gives it the attempt's files, and the
 * server gives them only to the pod that the Job names. So neither a replaced pod nor a repeated Job runs anything.
 */
final class KubernetesNode extends OrchestratorNode<PodAttempt> {
    private static final long PING_MILLIS = 10_000;

    /** After a gap like this the machine has slept, and its watches may hang on dead connections. */
    private static final long SLEPT_MILLIS = 60_000;

    private record Link(
            Cluster cluster, Watches watches, @Nullable Path kubeconfig) {}

    private final KubernetesPool pool;
    private final Cluster.Site site;

    /** Attempts whose Job may exist, though no watch need show it yet. */
    private final Set<String> released = new LinkedHashSet<>();

    /** Jobs that are deleted, though a watch may still show them. */
    private final Set<String> swept = new HashSet<>();

    private @Nullable Link link;
    private long talkedAt;
    private long pingedAt;

    KubernetesNode(KubernetesPool pool, String site) {
        super(pool, site);
        this.pool = pool;
        this.site = Json.read(site, Cluster.Site.class);
    }

    @Override
    protected PodAttempt tracked(Launch launch, boolean adopted) {
        return new PodAttempt(launch, adopted);
    }

    @Override
    protected String place() {
        return "namespace " + site.namespace();
    }

    @Override
    protected void released(PodAttempt tracked) {
        tracked.unfollow();
        if (tracked.submitted) {
            released.add(tracked.id());
        }
    }

    @Override
    protected void talk() throws IOException {
        long now = System.currentTimeMillis();
        long gap = Math.abs(now - talkedAt);
        talkedAt = now;
        Link open = connect(gap > SLEPT_MILLIS);
        admitted().forEach(it -> it.submitted = true);
        for (PodAttempt tracked : trackedAttempts.values()) {
            tracked.dyingMillis = tracked.disruption == null ? 0 : tracked.dyingMillis + (gap < SLEPT_MILLIS ? gap : 0);
            if (tracked.submitted && tracked.free()) {
                advance(tracked, open);
            }
        }
    }

    @Override
    protected boolean sweep() {
        Link open = link;
        if (open == null) {
            return false;
        }
        List<Job> jobs = open.watches().jobs();
        swept.retainAll(jobs.stream().map(JobManifest::attempt).collect(Collectors.toSet()));
        jobs.stream()
                .map(JobManifest::attempt)
                .filter(it -> !trackedAttempts.containsKey(it) && !swept.contains(it))
                .forEach(released::add);
        for (String attempt : List.copyOf(released)) {
            Jobs.delete(open.cluster(), attempt);
            released.remove(attempt);
            swept.add(attempt);
        }
        return jobs.isEmpty();
    }

    @Override
    protected void rest() {
        Link open = link;
        link = null;
        if (open != null) {
            trackedAttempts.values().forEach(PodAttempt::unfollow);
            open.watches().close();
            open.cluster().close();
        }
    }

    /** A watch that has lost the cluster only looks quiet, so the cluster is also asked now and then. */
    private Link connect(boolean afresh) throws IOException {
        Path kubeconfig = pool.settings().kubeconfig();
        if (link != null && (afresh || !link.watches().running() || !Objects.equals(kubeconfig, link.kubeconfig()))) {
            rest();
        }
        Link open = link;
        try {
            if (open == null) {
                var cluster = new Cluster(kubeconfig, site.context(), site.namespace());
                open = new Link(cluster, new Watches(cluster, owner, () -> post(() -> {})), kubeconfig);
                link = open;
                cluster.ping();
                open.watches().start();
                pingedAt = talkedAt;
            } else if (Math.abs(talkedAt - pingedAt) > (open.watches().connected() ? PING_MILLIS : PING_MILLIS / 10)) {
                open.cluster().ping();
                pingedAt = talkedAt;
            }
            return open;
        } catch (RuntimeException e) {
            rest();
            throw e;
        }
    }

    private void advance(PodAttempt tracked, Link open) {
        Job job = open.watches().job(tracked.id()).orElse(null);
        List<PodFacts> pods =
                open.watches().pods(tracked.id()).stream().map(PodFacts::new).toList();
        if (tracked.claim == null && job != null) {
            tracked.claim = JobManifest.claim(job);
        }
        if (tracked.claim == null && !tracked.started()) {
            unclaimed(tracked, open, job, pods);
            return;
        }
        // A Job that is gone has taken the claim with it, and makes no new pods.
        PodFacts pod = pods.stream()
                .filter(it -> tracked.claim == null || it.uid().equals(tracked.claim))
                .findFirst()
                .orElse(null);
        if (pod != null) {
            claimed(tracked, open.cluster(), pod);
        } else {
            String claim = tracked.claim;
            call(
                    tracked,
                    () -> open
                            .cluster()
                            .client
                            .pods()
                            .withLabels(Map.of(JobManifest.OWNER, owner, JobManifest.ATTEMPT, tracked.id()))
                            .list()
                            .getItems()
                            .stream()
                            .noneMatch(it -> claim == null
                                    || claim.equals(it.getMetadata().getUid())),
                    gone -> {
                        if (gone) {
                            lose(
                                    tracked,
                                    tracked.outside(new Failure(Failure.Kind.EVICTED, "was evicted: its pod is gone")));
                        } else {
                            tracked.pause(PodAttempt.WATCH_LAG);
                        }
                    });
        }
    }

    private void unclaimed(PodAttempt tracked, Link open, @Nullable Job job, List<PodFacts> pods) {
        Cluster cluster = open.cluster();
        PodFacts pod = pods.stream().filter(it -> !it.deleted()).findFirst().orElse(null);
        if (tracked.wish != TrackedRunnerAttempt.Wish.RUN) {
            withdrawn(tracked);
        } else if (job == null && !tracked.created) {
            create(tracked, cluster);
        } else if (job == null) {
            if (System.nanoTime() - tracked.createdAt >= PodAttempt.WATCH_LAG.toNanos()) {
                call(
                        tracked,
                        () -> cluster.jobs()
                                        .withName(JobManifest.name(tracked.id()))
                                        .get()
                                == null,
                        gone -> {
                            tracked.createdAt = System.nanoTime();
                            if (gone) {
                                withdrawn(tracked);
                            }
                        });
            }
        } else if (pod == null) {
            tracked.outsideName = job.getMetadata().getName();
            tracked.waits = Boolean.TRUE.equals(job.getSpec().getSuspend())
                    ? "its Job is suspended"
                            + Optional.ofNullable(pool.settings().queue())
                                    .map(it -> " until Kueue admits it from the queue '" + it + "'")
                                    .orElse("")
                    : open.watches()
                            .warning(job)
                            .map(it -> "its Job can't make a pod: " + it)
                            .orElse("its Job has no pod yet");
            if (job.getStatus() != null
                    && job.getStatus().getConditions().stream()
                            .anyMatch(it -> "True".equals(it.getStatus())
                                    && List.of("Failed", "Complete").contains(it.getType()))) {
                withdrawn(tracked);
            }
        } else if (pod.unstartable().isPresent()) {
            fail(tracked, pod.unstartable().get());
        } else if (pod.neverRan()) {
            withdrawn(tracked);
        } else if (pod.over() || pod.exit().isPresent()) {
            fail(
                    tracked,
                    pod.disruption().map(it -> PodAttempt.evicted(pod, it)).orElseGet(() -> tracked.died(pod)));
        } else if (pod.runs(JobManifest.TASK) && pod.runs(JobManifest.FILES)) {
            tracked.waits = "its files are being sent";
            call(tracked, () -> Jobs.claim(cluster, tracked.id(), pod.uid()), claim -> tracked.claim = claim);
        } else {
            tracked.outsideName = job.getMetadata().getName();
            tracked.waits = pod.whyPending(open.watches().warning(pod.pod()));
        }
    }

    private void claimed(PodAttempt tracked, Cluster cluster, PodFacts pod) {
        tracked.node = requireNonNullElse(pod.pod().getSpec().getNodeName(), tracked.node);
        tracked.disruption =
                pod.disruption().map(it -> PodAttempt.evicted(pod, it)).orElse(null);
        pool.ran(tracked.launch, pod.digest());
        if (pod.neverRan()) {
            withdrawn(tracked);
        } else if (pod.exit().isPresent()
                && pod.runs(JobManifest.FILES)
                && !tracked.givenUp()
                && tracked.dyingMillis < pool.lostAfter().toMillis()) {
            collect(tracked, cluster, pod);
        } else if (pod.exit().isPresent() || pod.over()) {
            lose(tracked, tracked.outside(tracked.died(pod)));
        } else if (tracked.dyingMillis
                > pool.lostAfter().plus(pool.settings().tasks().grace()).toMillis()) {
            lose(
                    tracked,
                    new Failure(
                            Failure.Kind.LOST,
                            "was lost: its pod is to end, but the node " + tracked.node + " does not answer"));
        } else if (tracked.wish == TrackedRunnerAttempt.Wish.STOP && !tracked.deleted) {
            call(tracked, () -> Jobs.delete(cluster, tracked.id()), done -> tracked.deleted = true);
        } else if (tracked.deleted || tracked.disruption != null) {
            tracked.waits = "its pod is ending";
        } else if (!tracked.started()) {
            tracked.waits = "its files are being sent";
            transfer(tracked, () -> deliver(tracked, cluster, pod.name()), at -> started(tracked, at));
        } else if (tracked.follower == null) {
            started(tracked, tracked.startedAt);
            call(tracked, () -> new PodLogStream(cluster, pod.name(), tracked.launch), it -> tracked.follower = it);
        } else if (tracked.follower.broken()) {
            tracked.unfollow();
            tracked.pause(PodAttempt.WATCH_LAG);
        }
    }

    private void create(PodAttempt tracked, Cluster cluster) {
        Failure refusal = pool.refusal(tracked.launch)
                .or(() -> pool.unknownGpuType(tracked.launch.resources().gpuType())
                        .or(() -> pool.image(tracked.launch).isEmpty()
                                ? Optional.of(KubernetesPool.NO_IMAGE)
                                : Optional.empty())
                        .map(Jobs::refused))
                .orElse(null);
        if (refusal != null) {
            fail(tracked, refusal);
            return;
        }
        Job job = JobManifest.job(
                tracked.id(),
                owner,
                pool.image(tracked.launch).orElseThrow(),
                tracked.launch.resources(),
                pool.settings());
        call(tracked, () -> Jobs.submit(cluster, job), failure -> {
            tracked.created = true;
            tracked.createdAt = System.nanoTime();
            tracked.outsideName = job.getMetadata().getName();
            failure.ifPresent(it -> finish(tracked, Result.failed(tracked.node, it)));
        });
    }

    /** Sends the files unless the pod has them, and returns the time. */
    private long deliver(PodAttempt tracked, Cluster cluster, String pod) throws IOException {
        if (tracked.adopted || tracked.sent) {
            try (var exec = new Exec(cluster, pod, null, false, "started")) {
                if (exec.exitCode() == 0) {
                    return System.currentTimeMillis();
                }
                if (exec.exitCode() != 1) {
                    throw new IOException("its pod did not say whether it has started");
                }
            }
        }
        var bundle = new Bundle(tracked, pool.settings().tasks());
        tracked.sent = true;
        try (var exec = new Exec(cluster, pod, null, true, "receive", bundle.size())) {
            bundle.writeTo(exec.input());
            int code = exec.exitCode();
            if (code > 128) {
                throw new IOException("its pod was interrupted while it unpacked the files");
            }
            if (code != 0) {
                throw SortieException.badInput(
                        "could not start: its files could not be unpacked (" + exec.complaint() + ")");
            }
            return System.currentTimeMillis();
        }
    }

    private void collect(PodAttempt tracked, Cluster cluster, PodFacts pod) {
        tracked.unfollow();
        Failure outside = tracked.outside(tracked.died(pod));
        String node = tracked.node;
        long startedAt = tracked.startedAt;
        transfer(
                tracked,
                () -> {
                    try (var exec = new Exec(cluster, pod.name(), null, false, "pack")) {
                        return ResultArchiveReader.read(tracked.launch, exec.output())
                                .result(node, startedAt, outside);
                    }
                },
                result -> finish(tracked, result));
    }

    private void lose(PodAttempt tracked, Failure failure) {
        tracked.unfollow();
        fail(tracked, failure);
    }
}
