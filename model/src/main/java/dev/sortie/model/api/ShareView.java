package dev.sortie.model.api;

/**
 * A team's use against its share.
 *
 * @param share its weight as a part of all teams' weights
 * @param used its part of what all teams have used of late, in the measure that decides whose turn it is
 * @param gpus what its tasks hold now, or are queued for in a cluster
 */
public record ShareView(String team, int weight, double share, double used, long cpus, double gpus) {}
