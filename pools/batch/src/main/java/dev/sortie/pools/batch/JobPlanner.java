package dev.sortie.pools.batch;

import dev.sortie.model.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Decides which jobs to submit and which to dismiss, from the tasks that wait. */
final class JobPlanner {
    /**
     * The unclaimed tasks of one kind.
     *
     * @param tasks includes those that are still being staged
     * @param rank of the most urgent that is queued; a lower one goes first
     */
    record Waiting(Resources kind, int tasks, String rank) {}

    record Plan(List<Packing> submit, List<Allocation> dismiss) {}

    private JobPlanner() {}

    /** {@code places} is how many more jobs may be submitted now, and {@code cut} packs a number of tasks of a kind. */
    static Plan plan(
            List<Waiting> waiting,
            Collection<Allocation> jobs,
            int places,
            BiFunction<Resources, Integer, Packing> cut) {
        var plan = new Plan(new ArrayList<>(), new ArrayList<>());
        Map<Resources, List<Allocation>> open =
                jobs.stream().filter(Allocation::open).collect(Collectors.groupingBy(it -> it.packing.task()));
        Map<Resources, Waiting> byKind = waiting.stream().collect(Collectors.toMap(Waiting::kind, it -> it));
        var unserved = new HashMap<Resources, Integer>();
        waiting.forEach(it -> unserved.put(it.kind(), it.tasks()));
        open.forEach((kind, own) -> {
            int left = unserved.getOrDefault(kind, 0)
                    - own.stream().mapToInt(Allocation::room).sum();
            for (int i = own.size() - 1; i >= 0; i--) {
                if (own.get(i).waiting() && left + own.get(i).room() <= 0) {
                    left += own.get(i).room();
                    plan.dismiss().add(own.get(i));
                }
            }
            unserved.put(kind, left);
        });

        // Each free place goes to the kind that has the fewest jobs.
        var counts = new HashMap<Resources, Integer>();
        open.forEach((kind, own) -> counts.put(kind, own.size()));
        Supplier<Optional<Waiting>> neediest = () -> waiting.stream()
                .filter(it -> unserved.getOrDefault(it.kind(), 0) > 0)
                .min(Comparator.comparing((Waiting it) -> counts.getOrDefault(it.kind(), 0))
                        .thenComparing(Waiting::rank));
        for (Optional<Waiting> next = neediest.get(); next.isPresent(); next = neediest.get()) {
            Resources kind = next.get().kind();
            Packing packing = cut.apply(kind, unserved.getOrDefault(kind, 0));
            if (plan.submit().size() >= places) {
                boolean leaving = jobs.stream().anyMatch(it -> it.inQueue() && !it.open() && it.running.isEmpty())
                        || jobs.stream().anyMatch(it -> it.inQueue() && it.dismissed);
                if (plan.submit().isEmpty() && plan.dismiss().isEmpty() && !leaving) {
                    makeWay(next.get(), packing, open, byKind).ifPresent(plan.dismiss()::add);
                }
                break;
            }
            plan.submit().add(packing);
            counts.merge(kind, 1, Integer::sum);
            unserved.merge(kind, -Math.max(packing.slots(), packing.take()), Integer::sum);
        }
        return plan;
    }

    /** With every place taken, the job that should give its own up: one without work, of a kind with too many, or too small. */
    private static Optional<Allocation> makeWay(
            Waiting needy, Packing wanted, Map<Resources, List<Allocation>> open, Map<Resources, Waiting> waiting) {
        int has = open.getOrDefault(needy.kind(), List.of()).size();
        return open.values().stream()
                .flatMap(own -> own.stream().filter(job -> {
                    Waiting rival = waiting.get(job.packing.task());
                    if (job.packing.task().equals(needy.kind())) {
                        return job.packing.take() == 0
                                && 2 * job.packing.slots() < wanted.slots()
                                && needy.tasks() > 2 * wanted.slots();
                    }
                    return rival == null
                            ? job.running.isEmpty()
                            : own.size() > has + 1 || (has == 0 && needy.rank().compareTo(rival.rank()) < 0);
                }))
                .min(Comparator.comparing((Allocation it) -> !it.waiting()).thenComparing(it -> it.running.size()));
    }
}
