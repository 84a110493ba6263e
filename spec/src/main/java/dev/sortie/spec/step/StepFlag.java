package dev.sortie.spec.step;

/**
 * An option of {@code sortie run ... -- COMMAND} that sets a key of its step.
 *
 * @param order its place in {@code --help}; Sortie's own have multiples of ten, below 1000
 * @param label what {@code --help} calls its argument
 * @param text the value that a switch sets, or the entry that an entry's option sets; otherwise empty
 */
public record StepFlag(Kind kind, int order, String name, String label, String description, String text) {
    public enum Kind {
        SWITCH,
        VALUE,
        LIST,
        ENTRY,
        PAIRS
    }

    /** Takes no argument, and sets the key to {@code value}. */
    public static StepFlag switchTo(int order, String name, String value, String description) {
        return new StepFlag(Kind.SWITCH, order, name, "", description, value);
    }

    /** Sets the key to its argument. */
    public static StepFlag value(int order, String name, String label, String description) {
        return new StepFlag(Kind.VALUE, order, name, label, description, "");
    }

    /** May be repeated, and sets the key to the list of its arguments. */
    public static StepFlag list(int order, String name, String label, String description) {
        return new StepFlag(Kind.LIST, order, name, label, description, "");
    }

    /** Sets one entry of the key's mapping, and is named after it: {@code --gpu-type} for {@code gpu_type}. */
    public static StepFlag entry(int order, String entry, String label, String description) {
        return new StepFlag(Kind.ENTRY, order, "--" + entry.replace('_', '-'), label, description, entry);
    }

    /** May be repeated, and takes {@code NAME=VALUE} for an entry of the key's mapping. */
    public static StepFlag pairs(int order, String name, String label, String description) {
        return new StepFlag(Kind.PAIRS, order, name, label, description, "");
    }
}
