package dev.sortie.model.api;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.RunId;
import dev.sortie.model.plan.Plan;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A run to start. The environment is the submitting shell's: it is held like a secret and appears in no reply. The team may be left out by a member of only one; {@code after} lists the runs that must succeed first. */
public record Submission(
        Plan plan,
        Map<String, String> environment,
        @Nullable String team,
        List<RunId> after) {
    public Submission {
        requireNonNull(plan);
        environment = Map.copyOf(environment);
    }

    @Override
    public String toString() {
        return "Submission of " + plan.name();
    }
}
