package dev.sortie.pools.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.model.RunId;
import dev.sortie.pools.orchestrator.InputArchive;
import dev.sortie.pools.orchestrator.SharedArchives;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/**
 * A folder of the pool's {@code files} volume, with the archives that the attempts of one run and image share. The server reaches it
 * only through pods. So before anything is put there, a suspended Job is made that will remove it, and a later server finds that too.
 */
final class SharedFolder {
    /** The wrapper's exit code for an unpacking that is worth trying again. */
    private static final int TRY_AGAIN = 76;

    /** It is new each time, so a removal that comes late finds nothing that is in use. */
    final String id = "files-" + Long.toHexString(ThreadLocalRandom.current().nextLong());

    final SharedArchives archives = new SharedArchives();
    private final String path;
    private final Job cleanup;
    private volatile boolean prepared;

    SharedFolder(String owner, RunId run, String image, KubernetesConfig pool) {
        path = requireNonNull(pool.files()).path() + "/sortie-" + id;
        cleanup = JobManifest.cleanup(id, owner, run, path, image, pool);
    }

    /** Makes the cleanup Job. False if the cluster won't take it, as under a quota of Jobs; the folder must then stay unused. */
    boolean prepare(ClusterConnection cluster) {
        try {
            if (!prepared && JobOperations.submit(cluster, cleanup).isEmpty()) {
                prepared = true;
            }
        } catch (KubernetesClientException e) {
            if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                throw e;
            }
        }
        return prepared;
    }

    /** Unpacks all that an attempt shares into its pod's workspace, and first sends what the folder lacks. */
    void unpack(InputArchive input, ClusterConnection cluster, String pod) throws IOException {
        List<String> names = archives.provide(input, new ThroughPod(cluster, pod));

        Object[] command = Stream.concat(Stream.of("unpack"), names.stream().map(this::file))
                .toArray();
        try (var exec = new PodExec(cluster, pod, null, false, command)) {
            if (exec.exitCode() == TRY_AGAIN) {
                throw new IOException("the files that it shares with other tasks are not ready");
            }
            exec.requireSuccess("its files could not be unpacked");
        }
    }

    private String file(String name) {
        return path + "/" + name;
    }

    private final class ThroughPod implements SharedArchives.Folder {
        private final ClusterConnection cluster;
        private final String pod;

        ThroughPod(ClusterConnection cluster, String pod) {
            this.cluster = cluster;
            this.pod = pod;
        }

        @Override
        public boolean has(String name, long size) throws IOException {
            return PodExec.ask(cluster, pod, "has", file(name), size);
        }

        @Override
        public void put(String name, long size, Disk.Content content) throws IOException {
            try (var exec = new PodExec(cluster, pod, null, true, "put", file(name), size)) {
                content.writeTo(exec.input());
                exec.requireSuccess("its files could not be written to the pool's 'files'");
            }
        }

        @Override
        public void remove(String name) throws IOException {
            try (var exec = new PodExec(cluster, pod, null, false, "remove", file(name))) {
                exec.requireSuccess("old files could not be removed from the pool's 'files'");
            }
        }
    }
}
