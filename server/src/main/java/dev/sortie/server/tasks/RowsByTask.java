package dev.sortie.server.tasks;

import dev.sortie.model.TaskId;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the rows of a step's tasks in one pass. Both the rows and the questions come in rising order of task number. */
final class RowsByTask<T> {
    private final Iterator<T> rest;
    private final Function<T, TaskId> task;
    private @Nullable T next;

    RowsByTask(Stream<T> rows, Function<T, TaskId> task) {
        rest = rows.iterator();
        this.task = task;
    }

    List<T> of(int number) {
        var found = new ArrayList<T>(1);
        while (next != null || rest.hasNext()) {
            T row = next != null ? next : rest.next();
            int of = task.apply(row).number();
            next = of > number ? row : null;
            if (of > number) {
                break;
            }
            if (of == number) {
                found.add(row);
            }
        }
        return found;
    }
}
