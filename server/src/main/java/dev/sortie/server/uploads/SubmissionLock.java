package dev.sortie.server.uploads;

import java.util.stream.Stream;

/** Keeps work that judges what runs need, such as {@code gc}, apart from the submissions and retries that change it. */
public final class SubmissionLock {
    /** Work that is done under the lock. */
    public interface Work<T, E extends Exception> {
        T run() throws E;
    }

    private final Object[] retryLocks = Stream.generate(Object::new).limit(256).toArray();

    /** Does something that must not overlap with a submission or a retry. */
    public synchronized <T, E extends Exception> T exclusively(Work<T, E> work) throws E {
        return work.run();
    }

    /** Does something that must not overlap with a retry of one run. Submissions go on, as do nearly all other retries. */
    public <T, E extends Exception> T withoutRetryOf(String run, Work<T, E> work) throws E {
        synchronized (retryLocks[Math.floorMod(run.hashCode(), retryLocks.length)]) {
            return work.run();
        }
    }
}
