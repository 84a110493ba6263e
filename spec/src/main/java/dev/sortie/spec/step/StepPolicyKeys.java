package dev.sortie.spec.step;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Tolerance;
import dev.sortie.spec.yaml.Yaml;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;

/** The keys that apply to a step's tasks as a whole. */
final class StepPolicyKeys {
    static final StepKey<Optional<Tolerance>> TOLERATE = KeyDefinition.of("tolerate", """
            {"description": "The share of tasks that may fail or stay unfinished.", "type": "string",
             "pattern": "^\\\\d{1,2}(\\\\.\\\\d+)? ?%$"}""")
            .withFlags(StepFlag.value(200, "--tolerate", "SHARE", "How many tasks may fail, such as 5%."))
            .readBy(StepPolicyKeys::tolerance);

    static final StepKey<Boolean> STRAGGLERS = KeyDefinition.of("stragglers", """
            {"description": "Whether the rest is cancelled once enough tasks have succeeded.", "enum": ["wait", "stop"]}""")
            .withFlags(StepFlag.switchTo(
                    210, "--stop-stragglers", "stop", "With --tolerate: cancel the rest once enough have succeeded."))
            .readBy(in -> stopsStragglers(in.keys));

    static final StepKey<Long> OVERFLOW_AFTER = KeyDefinition.of("overflow_after", """
            {"description": "How long tasks wait for one pool before the next is tried too.", "type": "string"}""")
            .readBy(in -> in.keys.parse("overflow_after", Quantities::seconds).orElse(0L));

    static final List<StepKey<?>> ALL = List.of(TOLERATE, STRAGGLERS, OVERFLOW_AFTER);

    private StepPolicyKeys() {}

    /** A step with a task for each of a tolerant step's puts up with the same gaps. */
    private static Optional<Tolerance> tolerance(KeyContext in) {
        boolean stop = in.get(STRAGGLERS);
        return in.keys
                .parse("tolerate", text -> new Tolerance(share(text), stop))
                .or(() -> in.get(SweepKeys.EACH)
                        .map(parent -> parent.step().tolerance())
                        .map(inherited -> new Tolerance(inherited.share(), false)));
    }

    private static BigDecimal share(String text) {
        if (!text.matches("\\d{1,3}(\\.\\d{1,20})? ?%")) {
            throw SortieException.badInput(
                    "'" + text + "' could be a count or a share; write a percentage, such as 5%");
        }
        return new BigDecimal(text.replaceAll("[ %]", "")).movePointLeft(2);
    }

    private static boolean stopsStragglers(Yaml.Mapping step) {
        boolean stop = step.parse("stragglers", text -> {
                    if (!text.matches("(?i)stop|wait")) {
                        throw SortieException.badInput("'stragglers' must be wait or stop, not '" + text + "'");
                    }
                    return text.equalsIgnoreCase("stop");
                })
                .orElse(false);
        if (stop && !step.has("tolerate")) {
            throw step.at("stragglers").error("say how many may be stopped, as in tolerate: 5%");
        }
        return stop;
    }
}
