package dev.sortie.spec.step;

import dev.sortie.spec.params.ParamOverrides;
import java.nio.file.Path;
import java.util.Map;

/**
 * What the keys of all an experiment's steps are read against.
 *
 * @param out the results folder
 * @param earlier the steps that have been read so far
 */
record ExperimentContext(
        Path folder, Path out, StepNames names, ParamOverrides overrides, Map<String, StepReader.Read> earlier) {}
