package dev.sortie.pools.aws.ecs;

import dev.sortie.files.Disk;
import dev.sortie.pool.Launch;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where the server and the tasks leave files for each other, in one box per attempt. The server puts {@code in.tar} there,
 * and the task {@code out.tar}. Whoever first creates {@code claim} has the attempt.
 */
interface FileExchange extends AutoCloseable {
    String IN = "in.tar";
    String OUT = "out.tar";
    String CLAIM = "claim";

    /**
     * What a box holds.
     *
     * @param claimedAt when a task took the claim, or 0
     * @param pieces the names of what a running task's log and metrics can be read from
     */
    record Box(long claimedAt, boolean done, List<String> pieces) {
        static final Box EMPTY = new Box(0, false, List.of());
    }

    void put(String attempt, Disk.Content bundle) throws IOException;

    /** All boxes, by attempt. */
    Map<String, Box> survey() throws IOException;

    /** Takes the claim. False if a task has it. Safe to repeat. */
    boolean withdraw(String attempt) throws IOException;

    /** Brings the server's copies of the log and metrics up to date. */
    void follow(Launch launch, Box box) throws IOException;

    Optional<InputStream> results(String attempt) throws IOException;

    /** The claim goes last, so that a task that comes late and takes it finds nothing to run. */
    void remove(String attempt) throws IOException;

    @Override
    void close() throws IOException;
}
