package dev.sortie.pools.kubernetes;

import dev.sortie.pool.Launch;
import dev.sortie.pools.orchestrator.LiveCopy;
import java.io.IOException;

/** Streams a running pod's log and metrics to the server's copies, over one connection. */
final class PodLogStream implements AutoCloseable {
    private final LiveCopy log;
    private final LiveCopy metrics;
    private final PodExec exec;

    PodLogStream(ClusterConnection cluster, String pod, Launch launch) throws IOException {
        log = new LiveCopy(launch.log(), 0);
        metrics = new LiveCopy(launch.metrics(), 0);
        exec = new PodExec(cluster, pod, new PodExec.Sinks(log, metrics), false, "follow");
    }

    /** Whether it stopped before the attempt did. */
    boolean broken() {
        return exec.failed();
    }

    @Override
    public void close() {
        log.close();
        metrics.close();
        exec.close();
    }
}
