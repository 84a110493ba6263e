package org.example.lab;

import dev.sortie.spec.importer.ExperimentImporter;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.util.List;
import java.util.Map;

/** Reads a file that lists commands, {@code {"commands": [...]}}, as one step with a task for each. */
public final class CommandListImporter implements ExperimentImporter {
    @Override
    public List<String> tools() {
        return List.of("command lists");
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return root.has("commands");
    }

    @Override
    public Yaml.Mapping translate(Yaml.Mapping root, ImportNotes notes) {
        List<Map<String, String>> tasks = root.list("commands").stream()
                .map(it -> Map.of("run", it.asText("commands")))
                .toList();
        return YamlConverter.mapping(Map.of("steps", Map.of("command", Map.of("tasks", tasks))), root.where());
    }
}
