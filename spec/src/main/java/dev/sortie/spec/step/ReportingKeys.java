package dev.sortie.spec.step;

import dev.sortie.model.Quantities;
import dev.sortie.model.plan.TaskSpec;
import java.util.List;
import java.util.Optional;

/** The keys of {@link TaskSpec.Reporting}. */
final class ReportingKeys {
    static final StepKey<Boolean> LOG_METRICS = KeyDefinition.of("log_metrics", """
            {"description": "Whether log lines such as 'Train step=4 loss=0.3' count as metrics.", "type": "boolean"}""")
            .readBy(in -> in.keys.flag("log_metrics", false))
            .cachedAs(
                    120,
                    "log_metrics",
                    "'log_metrics'",
                    it -> it.spec().reporting().logMetrics() ? "true" : "");

    static final StepKey<Optional<Long>> HEARTBEAT = KeyDefinition.of("heartbeat", """
            {"description": "The time within which a task must report again, or optional.", "type": "string"}""")
            .readBy(in -> in.keys.parse("heartbeat", ReportingKeys::heartbeatSeconds));

    static final List<StepKey<?>> ALL = List.of(LOG_METRICS, HEARTBEAT);

    private ReportingKeys() {}

    static TaskSpec.Reporting read(KeyContext in) {
        return new TaskSpec.Reporting(in.get(LOG_METRICS), in.get(HEARTBEAT).orElse(null));
    }

    private static long heartbeatSeconds(String text) {
        return text.equalsIgnoreCase("optional") ? 0 : Math.max(1, Quantities.seconds(text));
    }
}
