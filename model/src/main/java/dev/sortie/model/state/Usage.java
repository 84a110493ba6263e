package dev.sortie.model.state;

/** What someone's tasks held of a pool within one hour, counted from 1970. Memory is in byte-seconds. */
public record Usage(long hour, Owner owner, String pool, double cpuSeconds, double gpuSeconds, double memorySeconds) {
    public static final long HOUR_MILLIS = 3_600_000;

    public Usage plus(Usage other) {
        return new Usage(
                hour,
                owner,
                pool,
                cpuSeconds + other.cpuSeconds,
                gpuSeconds + other.gpuSeconds,
                memorySeconds + other.memorySeconds);
    }
}
