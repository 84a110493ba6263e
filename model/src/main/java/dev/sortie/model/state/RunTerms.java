package dev.sortie.model.state;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.TaskSpec;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the server has settled about a run, beside its plan.
 *
 * @param teams all that its user worked for at submission, whose storages it may use
 * @param remote whether it came from another account or machine, so that the client delivers its outputs
 * @param after the runs that have yet to succeed before it starts
 * @param priorities those that were changed after submission, by step
 */
public record RunTerms(
        Owner owner, List<String> teams, boolean remote, List<RunId> after, Map<String, Integer> priorities) {
    public RunTerms {
        teams = List.copyOf(teams);
        after = List.copyOf(after);
        priorities = Collections.unmodifiableMap(new TreeMap<>(priorities));
    }

    public static RunTerms of(Owner owner) {
        return new RunTerms(owner, List.of(owner.team()), false, List.of(), Map.of());
    }

    public RunTerms waitingFor(List<RunId> runs) {
        return new RunTerms(owner, teams, remote, runs, priorities);
    }

    public RunTerms withPriority(Collection<String> steps, int priority) {
        var next = new HashMap<>(priorities);
        steps.forEach(step -> next.put(step, priority));
        return new RunTerms(owner, teams, remote, after, next);
    }

    public int priority(String step, TaskSpec spec) {
        return priorities.getOrDefault(step, spec.scheduling().priority());
    }
}
