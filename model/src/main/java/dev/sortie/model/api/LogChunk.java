package dev.sortie.model.api;

/**
 * Part of an attempt's log. As a reply of its own, the bytes are the body and the rest are headers.
 *
 * @param attempt which attempt, counted from 1; 0 if the task has none yet or was cached
 * @param complete whether this attempt's log will grow no more
 * @param last whether the task has ended, and this attempt was its last
 * @param size of the whole log so far
 */
@SuppressWarnings("ArrayRecordComponent") // A chunk is written out once and never compared.
public record LogChunk(byte[] bytes, int attempt, boolean complete, boolean last, long size) {
    public static final String SIZE_HEADER = "Sortie-Log-Size";
    public static final String ATTEMPT_HEADER = "Sortie-Attempt";
    public static final String COMPLETE_HEADER = "Sortie-Log-Complete";
    public static final String LAST_HEADER = "Sortie-Last-Attempt";
}
