package dev.sortie.cloud.kubernetes;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.backend.Launch;
import dev.sortie.backend.runner.Tracked;
import dev.sortie.cloud.service.Bundle;
import dev.sortie.cloud.service.Harvest;
import dev.sortie.cloud.service.ServiceNode;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Result;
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
final class KubernetesNode extends ServiceNode<InPod> {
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
    protected InPod errand(Launch launch, boolean adopted) {
        return new InPod(launch, adopted);
    }

    @Override
    protected String place() {
        return "namespace " + site.namespace();
    }

    @Override
    protected void released(InPod errand) {
        errand.unfollow();
        if (errand.submitted) {
            released.add(errand.id());
        }
    }

    @Override
    protected void talk() throws IOException {
        long now = System.currentTimeMillis();
        long gap = Math.abs(now - talkedAt);
        talkedAt = now;
        Link open = connect(gap > SLEPT_MILLIS);
        admitted().forEach(it -> it.submitted = true);
        for (InPod errand : errands.values()) {
            errand.dyingMillis = errand.disruption == null ? 0 : errand.dyingMillis + (gap < SLEPT_MILLIS ? gap : 0);
            if (errand.submitted && errand.free()) {
                advance(errand, open);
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
        swept.retainAll(jobs.stream().map(Manifest::attempt).collect(Collectors.toSet()));
        jobs.stream()
                .map(Manifest::attempt)
                .filter(it -> !errands.containsKey(it) && !swept.contains(it))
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
            errands.values().forEach(InPod::unfollow);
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

    private void advance(InPod errand, Link open) {
        Job job = open.watches().job(errand.id()).orElse(null);
        List<PodFacts> pods =
                open.watches().pods(errand.id()).stream().map(PodFacts::new).toList();
        if (errand.claim == null && job != null) {
            errand.claim = Manifest.claim(job);
        }
        if (errand.claim == null && !errand.started()) {
            unclaimed(errand, open, job, pods);
            return;
        }
        // A Job that is gone has taken the claim with it, and makes no new pods.
        PodFacts pod = pods.stream()
                .filter(it -> errand.claim == null || it.uid().equals(errand.claim))
                .findFirst()
                .orElse(null);
        if (pod != null) {
            claimed(errand, open.cluster(), pod);
        } else {
            String claim = errand.claim;
            call(
                    errand,
                    () -> open
                            .cluster()
                            .client
                            .pods()
                            .withLabels(Map.of(Manifest.OWNER, owner, Manifest.ATTEMPT, errand.id()))
                            .list()
                            .getItems()
                            .stream()
                            .noneMatch(it -> claim == null
                                    || claim.equals(it.getMetadata().getUid())),
                    gone -> {
                        if (gone) {
                            lose(
                                    errand,
                                    errand.outside(new Failure(Failure.Kind.EVICTED, "was evicted: its pod is gone")));
                        } else {
                            errand.pause(InPod.WATCH_LAG);
                        }
                    });
        }
    }

    private void unclaimed(InPod errand, Link open, @Nullable Job job, List<PodFacts> pods) {
        Cluster cluster = open.cluster();
        PodFacts pod = pods.stream().filter(it -> !it.deleted()).findFirst().orElse(null);
        if (errand.wish != Tracked.Wish.RUN) {
            withdrawn(errand);
        } else if (job == null && !errand.created) {
            create(errand, cluster);
        } else if (job == null) {
            if (System.nanoTime() - errand.createdAt >= InPod.WATCH_LAG.toNanos()) {
                call(
                        errand,
                        () -> cluster.jobs()
                                        .withName(Manifest.name(errand.id()))
                                        .get()
                                == null,
                        gone -> {
                            errand.createdAt = System.nanoTime();
                            if (gone) {
                                withdrawn(errand);
                            }
                        });
            }
        } else if (pod == null) {
            errand.outsideName = job.getMetadata().getName();
            errand.waits = Boolean.TRUE.equals(job.getSpec().getSuspend())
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
                withdrawn(errand);
            }
        } else if (pod.unstartable().isPresent()) {
            fail(errand, pod.unstartable().get());
        } else if (pod.neverRan()) {
            withdrawn(errand);
        } else if (pod.over() || pod.exit().isPresent()) {
            fail(errand, pod.disruption().map(it -> InPod.evicted(pod, it)).orElseGet(() -> errand.died(pod)));
        } else if (pod.runs(Manifest.TASK) && pod.runs(Manifest.FILES)) {
            errand.waits = "its files are being sent";
            call(errand, () -> Jobs.claim(cluster, errand.id(), pod.uid()), claim -> errand.claim = claim);
        } else {
            errand.outsideName = job.getMetadata().getName();
            errand.waits = pod.whyPending(open.watches().warning(pod.pod()));
        }
    }

    private void claimed(InPod errand, Cluster cluster, PodFacts pod) {
        errand.node = requireNonNullElse(pod.pod().getSpec().getNodeName(), errand.node);
        errand.disruption = pod.disruption().map(it -> InPod.evicted(pod, it)).orElse(null);
        pool.ran(errand.launch, pod.digest());
        if (pod.neverRan()) {
            withdrawn(errand);
        } else if (pod.exit().isPresent()
                && pod.runs(Manifest.FILES)
                && !errand.givenUp()
                && errand.dyingMillis < pool.lostAfter().toMillis()) {
            collect(errand, cluster, pod);
        } else if (pod.exit().isPresent() || pod.over()) {
            lose(errand, errand.outside(errand.died(pod)));
        } else if (errand.dyingMillis
                > pool.lostAfter().plus(pool.settings().tasks().grace()).toMillis()) {
            lose(
                    errand,
                    new Failure(
                            Failure.Kind.LOST,
                            "was lost: its pod is to end, but the node " + errand.node + " does not answer"));
        } else if (errand.wish == Tracked.Wish.STOP && !errand.deleted) {
            call(errand, () -> Jobs.delete(cluster, errand.id()), done -> errand.deleted = true);
        } else if (errand.deleted || errand.disruption != null) {
            errand.waits = "its pod is ending";
        } else if (!errand.started()) {
            errand.waits = "its files are being sent";
            transfer(errand, () -> deliver(errand, cluster, pod.name()), at -> started(errand, at));
        } else if (errand.follower == null) {
            started(errand, errand.startedAt);
            call(errand, () -> new Follower(cluster, pod.name(), errand.launch), it -> errand.follower = it);
        } else if (errand.follower.broken()) {
            errand.unfollow();
            errand.pause(InPod.WATCH_LAG);
        }
    }

    private void create(InPod errand, Cluster cluster) {
        Failure refusal = pool.refusal(errand.launch)
                .or(() -> pool.unknownGpuType(errand.launch.resources().gpuType())
                        .or(() -> pool.image(errand.launch).isEmpty()
                                ? Optional.of(KubernetesPool.NO_IMAGE)
                                : Optional.empty())
                        .map(Jobs::refused))
                .orElse(null);
        if (refusal != null) {
            fail(errand, refusal);
            return;
        }
        Job job = Manifest.job(
                errand.id(),
                owner,
                pool.image(errand.launch).orElseThrow(),
                errand.launch.resources(),
                pool.settings());
        call(errand, () -> Jobs.submit(cluster, job), failure -> {
            errand.created = true;
            errand.createdAt = System.nanoTime();
            errand.outsideName = job.getMetadata().getName();
            failure.ifPresent(it -> finish(errand, Result.failed(errand.node, it)));
        });
    }

    /** Sends the files unless the pod has them, and returns the time. */
    private long deliver(InPod errand, Cluster cluster, String pod) throws IOException {
        if (errand.adopted || errand.sent) {
            try (var exec = new Exec(cluster, pod, null, false, "started")) {
                if (exec.exitCode() == 0) {
                    return System.currentTimeMillis();
                }
                if (exec.exitCode() != 1) {
                    throw new IOException("its pod did not say whether it has started");
                }
            }
        }
        var bundle = new Bundle(errand, pool.settings().tasks());
        errand.sent = true;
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

    private void collect(InPod errand, Cluster cluster, PodFacts pod) {
        errand.unfollow();
        Failure outside = errand.outside(errand.died(pod));
        String node = errand.node;
        long startedAt = errand.startedAt;
        transfer(
                errand,
                () -> {
                    try (var exec = new Exec(cluster, pod.name(), null, false, "pack")) {
                        return Harvest.read(errand.launch, exec.output()).result(node, startedAt, outside);
                    }
                },
                result -> finish(errand, result));
    }

    private void lose(InPod errand, Failure failure) {
        errand.unfollow();
        fail(errand, failure);
    }
}
