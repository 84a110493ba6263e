package dev.sortie.model.api;

import dev.sortie.model.RunId;
import java.time.Instant;
import java.util.List;

/**
 * A backup that has been taken or restored.
 *
 * @param files how many stored files and logs it holds
 * @param cancelled the runs that a restore found unfinished
 */
public record BackupReport(String folder, Instant takenAt, long runs, long files, long bytes, List<RunId> cancelled) {}
