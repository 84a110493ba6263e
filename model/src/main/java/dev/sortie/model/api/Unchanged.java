package dev.sortie.model.api;

/**
 * The tasks of a run that would take an earlier result if reuse were asked for.
 *
 * @param partial whether there may be more among tasks that were not checked
 */
public record Unchanged(int tasks, boolean partial) {
    public static final Unchanged NONE = new Unchanged(0, false);
}
