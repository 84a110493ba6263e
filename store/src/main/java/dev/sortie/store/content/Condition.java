package dev.sortie.store.content;

/** What a check of stored content found. */
public enum Condition {
    SOUND,
    /** A copy was damaged or missing, and has been replaced from a good one. */
    MENDED,
    /** There is no good copy. */
    LOST
}
