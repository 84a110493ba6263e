package dev.sortie.model.api;

import dev.sortie.model.RunId;
import java.util.List;

/** The runs that are gone. */
public record Removed(List<RunId> removed) {}
