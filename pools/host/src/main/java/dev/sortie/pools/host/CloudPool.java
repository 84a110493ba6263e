package dev.sortie.pools.host;

import dev.sortie.model.RunId;
import dev.sortie.model.api.Check;
import dev.sortie.model.api.PoolView;
import dev.sortie.model.config.Config;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Ledger;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.PoolLoad;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.pool.Backend;
import dev.sortie.pool.Launch;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool at a cloud provider, or of a container service. It lasts from when the config first has it until it is closed.
 * Only {@link #check} and {@link #digests} may wait for the network.
 */
public interface CloudPool extends AutoCloseable {
    /**
     * What a pool is given.
     *
     * @param config the server's latest
     */
    record Context(String name, Host.Shared shared, Ledger ledger, Supplier<Config> config) {}

    /** Makes a pool. Its type never changes. */
    interface Factory {
        CloudPool open(Config.PoolConfig settings, Context context);
    }

    /** Gives it its latest settings, which are usually the same. One that has left the config keeps its last. */
    void configure(Config.PoolConfig settings);

    /** The SSH nodes that it has rented and that have booted. */
    List<Host> hosts();

    /** Learns what {@link #pool} needs, if that is due or {@code afresh} is set. Called while work wants the pool. */
    CompletableFuture<?> look(boolean afresh);

    /** The pool as the scheduler is to see it, with the nodes of its fixed hosts and the server's reason for a pause. */
    PoolSnapshot pool(List<Node> fixed, @Nullable String paused);

    /** Called every second while the server leads, from its start, with the state that follows the last {@link #pool}. */
    void steer(PoolLoad load);

    /**
     * The back end for an attempt that is not on a fixed host, even if its node is long gone. Called on the loop's thread.
     * The pool closes it.
     */
    Backend backend(Attempt attempt, Consumer<List<Observation>> reports);

    /** Refuses, at submission, a step that it could not run, and returns what its user should be warned of. */
    List<String> admit(String step, TaskSpec spec);

    /** Adds what the scheduler does not know: jobs and the cost. */
    PoolView view(PoolView seen);

    /** Why an attempt that was offered to it has not started. */
    Optional<String> whyWaiting(Attempt attempt);

    /** The slow things that it is doing for a run. */
    List<String> activities(RunId run);

    /** What stands for an image in cache keys where the pool's hosts can't say; nothing if that is unknown. */
    List<String> digests(RunId run, Launch.Image image);

    /** For {@code sortie check}. Nothing is rented. */
    List<Check> check();

    /** Whether it has machines or clean-up to see to, for which a background server stays. */
    boolean busy();

    /** Lets go, and acts no more. Machines and running attempts go on. Safe to repeat. */
    @Override
    void close();
}
