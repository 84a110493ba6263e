package dev.sortie.scheduler.lifecycle;

import dev.sortie.model.state.Change;
import java.util.List;

/**
 * The outcome of a pass: commit the changes, then perform the effects.
 *
 * @param wakeInMillis how soon the next pass is due if nothing happens
 */
public record Decisions(List<Change> changes, List<Effect> effects, long wakeInMillis) {}
