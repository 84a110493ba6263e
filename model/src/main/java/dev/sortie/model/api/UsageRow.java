package dev.sortie.model.api;

/** What a user's ended attempts held of a pool. */
public record UsageRow(String team, String user, String pool, double gpuHours, double cpuHours) {}
