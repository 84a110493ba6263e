package dev.sortie.model.api;

import dev.sortie.model.RunId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An nmt-wizard launch: its {@code content} as JSON text, and its attachments. */
public record NmtLaunch(
        String service,
        String content,
        @Nullable Uploaded attachments,
        @Nullable String team) {
    /** The run, and nmt-wizard's line for each of its tasks. */
    public record Launched(RunId run, List<String> tasks) {}
}
