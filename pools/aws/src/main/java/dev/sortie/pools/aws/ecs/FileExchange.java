package dev.sortie.pools.aws.ecs;

import dev.sortie.files.Disk;
import dev.sortie.model.RunId;
import dev.sortie.pool.Launch;
import dev.sortie.pools.orchestrator.SharedArchives;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where the server and the tasks leave files for each other, in one box per attempt. The server puts {@code in.tar} there,
 * and the task {@code out.tar}. Whoever first creates {@code claim} has the attempt. The archives that a run's attempts
 * share are in one more box.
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

    static String sharedBox(RunId run) {
        return "shared." + run;
    }

    /** The file gets its name only when it is whole. */
    void put(String box, String name, Disk.Content content) throws IOException;

    boolean has(String box, String name, long size) throws IOException;

    void remove(String box, String name) throws IOException;

    default SharedArchives.Folder shared(RunId run) {
        String box = sharedBox(run);
        return new SharedArchives.Folder() {
            @Override
            public boolean has(String name, long size) throws IOException {
                return FileExchange.this.has(box, name, size);
            }

            @Override
            public void put(String name, long size, Disk.Content content) throws IOException {
                FileExchange.this.put(box, name, content);
            }

            @Override
            public void remove(String name) throws IOException {
                FileExchange.this.remove(box, name);
            }
        };
    }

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
