package dev.sortie.pools.kubernetes;

import dev.sortie.model.RunId;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A back end's {@link SharedFolder}s, from a run's first attempt until their removal. Only the tracker's thread uses this. */
final class SharedFolders {
    private static final Logger LOG = LoggerFactory.getLogger(SharedFolders.class);

    private record Key(RunId run, String image, String volume) {}

    private final KubernetesPool pool;
    private final String owner;
    private final Map<Key, SharedFolder> folders = new HashMap<>();
    /** When each cleanup Job was resumed. */
    private final Map<String, Long> resumedAt = new HashMap<>();

    SharedFolders(KubernetesPool pool, String owner) {
        this.pool = pool;
        this.owner = owner;
    }

    /** Nothing unless the pool has a volume for this, and the pod was made with the same. */
    Optional<SharedFolder> of(PodAttempt attempt, Pod pod) {
        KubernetesConfig settings = pool.settings();
        String volume = pod.getMetadata().getAnnotations().get(JobManifest.SHARED_VOLUME);
        if (volume == null || settings.files() == null || !volume.equals(JobManifest.describe(settings.files()))) {
            return Optional.empty();
        }
        var key = new Key(
                attempt.launch.id().run(), pod.getSpec().getContainers().get(0).getImage(), volume);
        return Optional.of(folders.computeIfAbsent(key, it -> new SharedFolder(owner, it.run(), it.image(), settings)));
    }

    void release(PodAttempt attempt) {
        folders.values().forEach(it -> it.archives.release(attempt.id()));
    }

    /** Has the folders of all but some runs removed. Returns the ids of the cleanup Jobs that have to stay for now. */
    Set<String> cleanAllBut(Set<RunId> runs, List<Job> jobs, ClusterConnection cluster) {
        folders.keySet().removeIf(it -> !runs.contains(it.run()));
        resumedAt.keySet().retainAll(jobs.stream().map(JobManifest::attempt).collect(Collectors.toSet()));
        var staying = new HashSet<String>();
        for (Job job : jobs) {
            String run = job.getMetadata().getAnnotations().get(JobManifest.CLEANS);
            String id = JobManifest.attempt(job);
            if (run != null
                    && !JobManifest.hasEnded(job)
                    && ((runs.contains(new RunId(run)) && !resumedAt.containsKey(id)) || keepRunning(id, cluster))) {
                staying.add(id);
            }
        }
        return staying;
    }

    /** Resumes a cleanup Job. False once it has taken too long. */
    private boolean keepRunning(String id, ClusterConnection cluster) {
        Long since = resumedAt.get(id);
        if (since == null) {
            JobOperations.resume(cluster, id);
            resumedAt.put(id, System.nanoTime());
        } else if (System.nanoTime() - since > pool.lostAfter().toNanos()) {
            LOG.warn(
                    "The Job {} did not run; remove the folder of that name from the 'files' of pool {}",
                    JobManifest.name(id),
                    pool.name());
            return false;
        }
        return true;
    }
}
