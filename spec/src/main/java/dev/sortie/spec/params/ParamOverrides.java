package dev.sortie.spec.params;

import dev.sortie.model.Spelling;
import dev.sortie.spec.yaml.SourceLocation;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The values given with {@code --set}, and which of them the experiment has a place for. */
public final class ParamOverrides {
    private final Map<String, String> given;
    private final Set<String> known = new LinkedHashSet<>();

    public ParamOverrides(Map<String, String> given) {
        this.given = given;
    }

    public Optional<String> get(String step, String name) {
        known.add(name);
        known.add(step + "." + name);
        return Optional.ofNullable(given.getOrDefault(step + "." + name, given.get(name)));
    }

    public void checkAllUsed() {
        for (String name : given.keySet()) {
            if (!known.contains(name)) {
                List<String> alike = known.stream()
                        .filter(it -> it.contains(".") == name.contains("."))
                        .toList();
                throw new SourceLocation("--set", 0)
                        .error("no step has '" + name + "' under 'params' or 'matrix'" + Spelling.hint(name, alike));
            }
        }
    }
}
