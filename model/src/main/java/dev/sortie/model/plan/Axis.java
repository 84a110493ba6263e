package dev.sortie.model.plan;

import dev.sortie.model.KeepsSpelling;
import dev.sortie.model.SortieException;
import dev.sortie.model.Value;
import java.util.List;

/** One name of a matrix, with its values: those listed or, when there are none, {@code count} integers from {@code first}. */
public record Axis(String name, @KeepsSpelling List<Value> values, long first, int count) {
    public Axis {
        values = List.copyOf(values);
        if (values.isEmpty() && count < 1) {
            throw SortieException.badInput("the matrix has no values for '" + name + "'");
        }
    }

    public static Axis of(String name, List<Value> values) {
        return new Axis(name, values, 0, 0);
    }

    public int size() {
        return values.isEmpty() ? count : values.size();
    }

    public Value value(int index) {
        return values.isEmpty() ? Value.of(first + index) : values.get(index);
    }
}
