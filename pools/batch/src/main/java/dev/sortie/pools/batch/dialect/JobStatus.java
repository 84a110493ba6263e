package dev.sortie.pools.batch.dialect;

/**
 * A job as its scheduler reports it.
 *
 * @param reason the scheduler's own words for why it waits, or how it ended
 */
public record JobStatus(String id, String name, State state, String reason) {
    /** Any state that Sortie does not know counts as running. */
    public enum State {
        WAITING,
        RUNNING,
        /** The scheduler has paused it. */
        SUSPENDED,
        /** It could not be started, and stays in the queue until it is cancelled. */
        STUCK,
        ENDED,
        /** Ended by a user, or in favour of another job. */
        EVICTED,
        OUT_OF_TIME,
        OUT_OF_MEMORY;

        public boolean ended() {
            return this != WAITING && this != RUNNING && this != SUSPENDED && this != STUCK;
        }
    }
}
