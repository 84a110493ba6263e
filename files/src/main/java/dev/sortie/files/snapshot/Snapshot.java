package dev.sortie.files.snapshot;

import dev.sortie.model.plan.Plan;

/** A plan with its files hashed. */
public record Snapshot(Plan plan, Parcel parcel) {}
