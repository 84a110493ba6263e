package dev.sortie.model.api;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What was last measured on a node, whoever's processes they are.
 *
 * @param cpusBusy how many were busy between the last two looks
 * @param gpus how busy each was, from 0 to 1, by its UUID
 */
public record NodeUse(
        String pool,
        String node,
        @Nullable Double cpusBusy,
        @Nullable Long memoryUsedBytes,
        Map<String, Double> gpus,
        NodeChange change) {}
