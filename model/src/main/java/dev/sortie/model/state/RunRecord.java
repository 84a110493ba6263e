package dev.sortie.model.state;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * What is stored of a run.
 *
 * @param sequence the order of submission
 * @param plan where the plan lies in the file store
 * @param cancelledSteps steps whose tasks are cancelled unless they have a record that says otherwise
 * @param steps the tasks of each step by state, as of the run's end
 * @param cost of its attempts that have ended
 */
public record RunRecord(
        RunId id,
        long sequence,
        String name,
        Hash plan,
        Terms terms,
        long submittedAt,
        long endedAt,
        RunState state,
        Set<String> cancelledSteps,
        Map<String, Counts> steps,
        double cost) {
    public RunRecord {
        cancelledSteps = Collections.unmodifiableSet(new TreeSet<>(cancelledSteps));
        steps = Collections.unmodifiableMap(new LinkedHashMap<>(steps));
    }

    public static RunRecord submitted(RunId id, long sequence, String name, Hash plan, Terms terms, long now) {
        return new RunRecord(id, sequence, name, plan, terms, now, 0, RunState.RUNNING, Set.of(), Map.of(), 0);
    }

    public RunRecord running(Set<String> cancelled) {
        return new RunRecord(
                id, sequence, name, plan, terms, submittedAt, 0, RunState.RUNNING, cancelled, Map.of(), cost);
    }

    public RunRecord ended(Map<String, Counts> counts, RunState outcome, long now) {
        return new RunRecord(id, sequence, name, plan, terms, submittedAt, now, outcome, cancelledSteps, counts, cost);
    }

    public RunRecord on(Terms next) {
        return new RunRecord(id, sequence, name, plan, next, submittedAt, endedAt, state, cancelledSteps, steps, cost);
    }

    public RunRecord costing(double more) {
        return new RunRecord(
                id, sequence, name, plan, terms, submittedAt, endedAt, state, cancelledSteps, steps, cost + more);
    }
}
