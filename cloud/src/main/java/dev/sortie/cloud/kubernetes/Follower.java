package dev.sortie.cloud.kubernetes;

import dev.sortie.backend.Launch;
import dev.sortie.cloud.service.LiveCopy;
import dev.sortie.cloud.service.Wrapper;
import io.fabric8.kubernetes.client.dsl.ExecWatch;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Streams a running pod's log and metrics to the server's copies, over one connection. */
final class Follower implements AutoCloseable {
    private final Cluster cluster;
    private final LiveCopy log;
    private final LiveCopy metrics;
    private final ExecWatch watch;

    Follower(Cluster cluster, String pod, Launch launch) {
        this.cluster = cluster;
        log = new LiveCopy(launch.log(), 0);
        metrics = new LiveCopy(launch.metrics(), 0);
        watch = Exec.container(cluster, pod)
                .writingOutput(log)
                .writingError(metrics)
                .exec(Wrapper.command("follow").toArray(String[]::new));
    }

    /** Whether it stopped before the attempt did. */
    boolean broken() {
        CompletableFuture<Integer> exit = watch.exitCode();
        return cluster.closed() || exit.isCompletedExceptionally() || !Objects.equals(exit.getNow(0), 0);
    }

    @Override
    public void close() {
        log.close();
        metrics.close();
        watch.close();
    }
}
