package dev.sortie.model.plan;

import dev.sortie.model.SortieException;
import java.math.BigDecimal;

/**
 * How many of a step's tasks may fail or stay unfinished without failing the step.
 *
 * @param share from 0, up to but not including 1
 * @param stopStragglers whether the rest is cancelled as soon as enough have succeeded
 */
public record Tolerance(BigDecimal share, boolean stopStragglers) {
    public Tolerance {
        if (share.signum() < 0 || share.compareTo(BigDecimal.ONE) >= 0 || Math.abs(share.scale()) > 30) {
            throw SortieException.badInput("the tolerated share must be at least 0% and under 100%");
        }
    }

    /** How many of this many tasks must succeed. */
    public int needed(int tasks) {
        return tasks - share.multiply(BigDecimal.valueOf(tasks)).intValue();
    }
}
