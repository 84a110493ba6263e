package dev.sortie.model.api;

import dev.sortie.model.Hash;
import dev.sortie.model.RunId;

/** A tree that was sent, with its files, as if for a run of this id. */
public record Uploaded(RunId upload, Hash tree) {}
