package dev.sortie.model.state;

import dev.sortie.model.TaskId;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The tasks of a run that have {@code workspace: resume} and could not go on where they had left off.
 *
 * @param outdatedUpTo by step or task, the number of the last attempt whose workspace holds inputs that have changed since
 * @param moves the first few that ran on another node, because the one with their workspace could not be had
 */
public record WorkspaceRestarts(Map<String, Long> outdatedUpTo, List<Move> moves) {
    public static final WorkspaceRestarts NONE = new WorkspaceRestarts(Map.of(), List.of());

    private static final int MOST_MOVES = 20;

    /** {@code from} and {@code to} each name a node, or a pool whose nodes share their workspaces. */
    public record Move(TaskId task, String from, String to) {}

    public WorkspaceRestarts {
        outdatedUpTo = Collections.unmodifiableMap(new TreeMap<>(outdatedUpTo));
        moves = List.copyOf(moves);
    }

    /** The number of the last attempt whose workspace a task must not go on in, or 0. */
    public long outdatedUpTo(TaskId task) {
        return Math.max(outdatedUpTo.getOrDefault(task.step(), 0L), outdatedUpTo.getOrDefault(task.toString(), 0L));
    }

    public WorkspaceRestarts outdating(Collection<String> stepsAndTasks, long lastAttempt) {
        var next = new HashMap<>(outdatedUpTo);
        stepsAndTasks.forEach(it -> next.put(it, lastAttempt));
        return new WorkspaceRestarts(next, moves);
    }

    public WorkspaceRestarts with(Move move) {
        return moves.size() == MOST_MOVES
                ? this
                : new WorkspaceRestarts(
                        outdatedUpTo,
                        Stream.concat(moves.stream(), Stream.of(move)).toList());
    }
}
