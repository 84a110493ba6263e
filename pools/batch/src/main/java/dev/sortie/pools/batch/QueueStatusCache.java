package dev.sortie.pools.batch;

import dev.sortie.pools.batch.dialect.Dialect;
import dev.sortie.pools.batch.dialect.JobStatus;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The last answer of one cluster's scheduler. All pools on the cluster share it, so it is asked once per interval. */
public final class QueueStatusCache {
    /** Runs a command on the login node. */
    interface Commands {
        String run(String command) throws IOException;
    }

    /**
     * The user's jobs by name, or why they could not be listed.
     *
     * @param askedAt by {@link System#nanoTime}
     */
    record Listing(
            long askedAt,
            Map<String, JobStatus> jobs,
            @Nullable String failure) {}

    private @Nullable Listing last;
    private long answeredAt;

    synchronized Listing get(Dialect dialect, Commands commands, Duration interval) {
        if (last == null || System.nanoTime() - answeredAt >= interval.toNanos()) {
            long askedAt = System.nanoTime();
            try {
                last = new Listing(askedAt, byName(dialect.listed(commands.run(dialect.status()))), null);
            } catch (IOException e) {
                last = new Listing(askedAt, Map.of(), String.valueOf(e.getMessage()));
            }
            answeredAt = System.nanoTime();
        }
        return last;
    }

    /** Should two jobs have one name, the one that has not ended counts. */
    static Map<String, JobStatus> byName(List<JobStatus> jobs) {
        return jobs.stream()
                .collect(Collectors.toMap(
                        JobStatus::name, it -> it, (a, b) -> a.state().ended() ? b : a));
    }
}
