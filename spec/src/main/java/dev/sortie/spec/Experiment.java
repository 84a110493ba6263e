package dev.sortie.spec;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.Plan;

/**
 * An experiment that has been read and checked, and has yet to be snapshotted.
 *
 * @param variables what it needs of the submitting shell
 */
public record Experiment(RunId id, Plan plan, VariableCheck variables) {}
