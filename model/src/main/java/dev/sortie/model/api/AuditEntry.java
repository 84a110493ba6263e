package dev.sortie.model.api;

import java.time.Instant;

/** One change, and who made it. */
public record AuditEntry(Instant at, String user, String action, String target) {}
