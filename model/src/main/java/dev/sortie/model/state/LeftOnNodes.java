package dev.sortie.model.state;

import dev.sortie.model.Quantities;
import dev.sortie.model.TaskId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The attempts of a run that have {@link LeftFiles}: how many, how much, and the first few. */
public record LeftOnNodes(long attempts, long bytes, List<Item> first) {
    public static final LeftOnNodes NONE = new LeftOnNodes(0, 0, List.of());
    private static final int MOST_NAMED = 3;

    public record Item(TaskId task, String node, LeftFiles files) {}

    public LeftOnNodes {
        first = List.copyOf(first);
    }

    public LeftOnNodes with(Item item) {
        return new LeftOnNodes(
                attempts + 1,
                bytes + item.files().bytes(),
                Stream.concat(first.stream(), Stream.of(item)).limit(MOST_NAMED).toList());
    }

    /** Sentences for the run's summary. */
    public List<String> describe() {
        var notes = new ArrayList<String>();
        first.forEach(it -> notes.add(it.task() + " " + it.files().describe(it.node())));
        if (attempts > first.size()) {
            notes.add("so did " + (attempts - first.size()) + " more, with " + Quantities.formatBytes(bytes)
                    + " in all; 'sortie why RUN TASK' says where");
        }
        if (attempts > 0) {
            notes.add(
                    "to have such files collected, list them under 'outputs', or raise the config's store.changes_per_run");
        }
        return notes;
    }
}
