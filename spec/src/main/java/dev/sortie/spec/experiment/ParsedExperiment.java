package dev.sortie.spec.experiment;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.Plan;
import dev.sortie.spec.script.VariableCheck;

/**
 * An experiment that has been read and checked, and has yet to be snapshotted.
 *
 * @param variables what it needs of the submitting shell
 */
public record ParsedExperiment(RunId id, Plan plan, VariableCheck variables) {}
