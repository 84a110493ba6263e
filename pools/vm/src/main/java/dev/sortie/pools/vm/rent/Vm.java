package dev.sortie.pools.vm.rent;

import org.jspecify.annotations.Nullable;

/**
 * A machine as its provider shows it.
 *
 * @param detail the provider's words for its state
 * @param reclaimed whether the provider has taken it back for lack of spot capacity
 * @param endedAt milliseconds since 1970, or 0 if unknown
 */
public record Vm(
        String id,
        String name,
        State state,
        @Nullable String publicAddress,
        @Nullable String privateAddress,
        String detail,
        boolean reclaimed,
        long endedAt) {
    /** What it is doing. */
    public enum State {
        /** Starting, or in a state that says nothing. */
        PENDING,
        RUNNING,
        /** Off or broken, and there until it is deleted. */
        STOPPED,
        /** On its way to being gone. */
        ENDING,
        GONE
    }
}
