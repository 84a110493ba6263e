package dev.sortie.spec.experiment;

import dev.sortie.model.api.LaunchRequest;
import dev.sortie.spec.params.OptionValues;
import dev.sortie.spec.yaml.Yaml;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a form can offer of an experiment file. The file need not be complete yet. */
public final class LaunchFormReader {
    private LaunchFormReader() {}

    public static LaunchRequest.Form of(Yaml.Mapping file, String name, String text) {
        Yaml.Mapping root = ExperimentReader.translated(file).orElse(file);
        var fields = new LinkedHashMap<String, LaunchRequest.Field>();
        var secrets = new LinkedHashSet<String>();
        Map<String, Yaml.Mapping> parts = new LinkedHashMap<>(Map.of("", root.mapping("defaults")));
        root.mapping("steps")
                .entries()
                .keySet()
                .forEach(step -> parts.put(step + ".", root.mapping("steps").mapping(step)));
        parts.forEach((prefix, step) -> {
            for (String key : List.of("params", "matrix")) {
                step.mapping(key).entries().forEach((param, value) -> {
                    boolean swept = key.equals("matrix");
                    List<Yaml> values = value.isLeftEmpty() || (swept && value.isNull())
                            ? List.of()
                            : swept ? value.asList() : List.of(value);
                    fields.put(
                            prefix + param,
                            new LaunchRequest.Field(
                                    prefix + param,
                                    values.stream()
                                            .map(it -> OptionValues.spelling(it, swept))
                                            .collect(Collectors.joining(",")),
                                    swept));
                });
            }
            Stream.concat(Stream.of(step), step.list("tasks").stream().map(it -> it.asMapping("tasks")))
                    .forEach(it -> it.list("secrets").forEach(secret -> secrets.add(secret.asText("secrets"))));
        });
        return new LaunchRequest.Form(name, text, List.copyOf(fields.values()), List.copyOf(secrets));
    }
}
