package dev.sortie.model.api;

import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskSpec;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What a run may take for its own in a results folder.
 *
 * @param steps those that deliver to it
 * @param spared the names in it that the run's tasks work in or read, and that are therefore never cleared
 * @param holdsExperiment whether the experiment's folder is this one or lies in it
 */
public record ResultsLayout(Set<String> steps, Set<String> spared, boolean holdsExperiment) {
    public static ResultsLayout of(Plan plan, Path out) {
        Path experiment = Path.of(plan.origin().folder());
        var steps = new TreeSet<String>();
        var spared = new TreeSet<String>();
        for (Step step : plan.steps()) {
            (step.specs().stream().allMatch(TaskSpec::staged) ? steps : spared).add(step.name());
            Stream<String> folders = step.items().stream()
                    .flatMap(it -> Stream.concat(Stream.ofNullable(it.folder()), Stream.ofNullable(it.into())));
            Stream<String> mounts = step.specs().stream()
                    .flatMap(it -> it.data().inputs().stream())
                    .filter(it -> it.kind() == Input.Kind.MOUNT)
                    .map(Input::source);
            Stream.concat(folders, mounts)
                    .map(it -> experiment.resolve(it).normalize())
                    .filter(it -> it.startsWith(out) && !it.equals(out))
                    .forEach(it -> spared.add(out.relativize(it).getName(0).toString()));
        }
        if (experiment.startsWith(out) && !experiment.equals(out)) {
            spared.add(out.relativize(experiment).getName(0).toString());
        }
        steps.removeAll(spared);
        return new ResultsLayout(steps, spared, experiment.startsWith(out));
    }
}
