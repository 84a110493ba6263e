package dev.sortie.pool;

import dev.sortie.model.AttemptId;
import dev.sortie.model.state.Attempt;

/**
 * Runs the attempts of one pool. No method waits for the work: what happens is reported as {@link Observation}s, and
 * the back end keeps trying until it can. When it can't reach a node it says {@link Observation.Silent}, and never
 * that an attempt has ended. Every order is safe to repeat.
 */
public interface Backend extends AutoCloseable {

    /** Offers a new attempt. However often this or {@link #adopt} is called, the user's command runs at most once. */
    void start(Launch launch);

    /** Reports what became of an attempt that an earlier server, or an earlier call, may have started. */
    void adopt(Launch launch);

    /** Takes an attempt back if it is unclaimed. One that has started is left alone. */
    void withdraw(AttemptId id);

    /** Ends an attempt and all its processes, or takes it back. */
    void stop(AttemptId id);

    /** Forgets an attempt whose end has been committed, and removes its workspace. */
    void release(Attempt attempt);

    /** Acts on the orders given since the last call. The first call follows the adoption of all live attempts. */
    void flush();

    /** Lets go. Running attempts go on. */
    @Override
    void close();
}
