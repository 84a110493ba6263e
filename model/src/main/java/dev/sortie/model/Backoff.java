package dev.sortie.model;

/** Pauses that double with each failure in a row, up to a limit. */
public record Backoff(long firstMillis, long longestMillis) {
    /** The pause after that many failures in a row. There is none before the first. */
    public long millisAfter(int failures) {
        if (failures <= 0) {
            return 0;
        }
        boolean overflows = failures > Long.numberOfLeadingZeros(firstMillis);
        return overflows ? longestMillis : Math.min(longestMillis, firstMillis << (failures - 1));
    }
}
