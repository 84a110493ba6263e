package dev.sortie.model.state;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.plan.Plan;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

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
        RunTerms terms,
        long submittedAt,
        long endedAt,
        RunState state,
        Set<String> cancelledSteps,
        Map<String, Counts> steps,
        double cost,
        Listing listing,
        WorkspaceRestarts restarts,
        LeftOnNodes left) {
    /** What lists of runs show and filter by, so that they need not read the plan. */
    public record Listing(@Nullable String project, List<String> pools, boolean notebook) {
        public static Listing of(Plan plan) {
            return new Listing(
                    plan.project(),
                    plan.pools().stream().sorted().toList(),
                    plan.service().isPresent());
        }
    }

    public RunRecord {
        restarts = requireNonNullElse(restarts, WorkspaceRestarts.NONE);
        left = requireNonNullElse(left, LeftOnNodes.NONE);
        cancelledSteps = Collections.unmodifiableSet(new TreeSet<>(cancelledSteps));
        steps = Collections.unmodifiableMap(new LinkedHashMap<>(steps));
    }

    public static RunRecord submitted(RunId id, long sequence, String name, Hash plan, RunTerms terms, long now) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                now,
                0,
                RunState.RUNNING,
                Set.of(),
                Map.of(),
                0,
                new Listing(null, List.of(), false),
                WorkspaceRestarts.NONE,
                LeftOnNodes.NONE);
    }

    public RunRecord running(Set<String> cancelled) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                submittedAt,
                0,
                RunState.RUNNING,
                cancelled,
                Map.of(),
                cost,
                listing,
                restarts,
                left);
    }

    public RunRecord ended(Map<String, Counts> counts, RunState outcome, long now) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                submittedAt,
                now,
                outcome,
                cancelledSteps,
                counts,
                cost,
                listing,
                restarts,
                left);
    }

    public RunRecord withTerms(RunTerms next) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                next,
                submittedAt,
                endedAt,
                state,
                cancelledSteps,
                steps,
                cost,
                listing,
                restarts,
                left);
    }

    public RunRecord plusCost(double more) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                submittedAt,
                endedAt,
                state,
                cancelledSteps,
                steps,
                cost + more,
                listing,
                restarts,
                left);
    }

    public RunRecord withListing(Listing as) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                submittedAt,
                endedAt,
                state,
                cancelledSteps,
                steps,
                cost,
                as,
                restarts,
                left);
    }

    public RunRecord withRestarts(WorkspaceRestarts next) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                submittedAt,
                endedAt,
                state,
                cancelledSteps,
                steps,
                cost,
                listing,
                next,
                left);
    }

    public RunRecord withLeft(LeftOnNodes.Item more) {
        return new RunRecord(
                id,
                sequence,
                name,
                plan,
                terms,
                submittedAt,
                endedAt,
                state,
                cancelledSteps,
                steps,
                cost,
                listing,
                restarts,
                left.with(more));
    }
}
