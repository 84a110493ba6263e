package dev.sortie.cli.submit;

import dev.sortie.spec.experiment.OneLiner;
import dev.sortie.spec.step.StepFlag;
import dev.sortie.spec.step.StepKeys;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Model.OptionSpec;

/** A flag of a step key, as an option of the parser. */
record FlagOption(String key, StepFlag flag, OptionSpec option) {
    /** Those of all the keys, in the order of the help. */
    static List<FlagOption> of(StepKeys keys) {
        return keys.definitions().stream()
                .flatMap(key -> key.flags().stream()
                        .map(flag ->
                                new FlagOption(key.name(), flag, describe(flag).build())))
                .sorted(Comparator.comparingInt(it -> it.flag().order()))
                .toList();
    }

    private static OptionSpec.Builder describe(StepFlag flag) {
        // The parser takes a description as a format string.
        OptionSpec.Builder option =
                OptionSpec.builder(flag.name()).description(flag.description().replace("%", "%%"));
        return switch (flag.kind()) {
            case SWITCH -> option.type(boolean.class).initialValue(false);
            case VALUE, ENTRY -> option.paramLabel(flag.label()).type(String.class);
            case LIST -> option.paramLabel(flag.label()).type(List.class).auxiliaryTypes(String.class);
            case PAIRS -> option.paramLabel(flag.label()).type(Map.class).auxiliaryTypes(String.class, String.class);
        };
    }

    /** Sets the key, if the option was given. */
    OneLiner applyTo(OneLiner step) {
        if (option.getValue() == null) {
            return step;
        }
        return switch (flag.kind()) {
            case SWITCH -> option.<Boolean>getValue() ? step.set(key, flag.name(), flag.text()) : step;
            case VALUE -> step.set(key, flag.name(), option.getValue());
            case ENTRY -> step.entry(key, flag.text(), flag.name(), option.getValue());
            case LIST -> step.list(key, flag.name(), option.getValue());
            case PAIRS -> {
                option.<Map<String, String>>getValue()
                        .forEach((name, value) -> step.entry(key, name, flag.name(), value));
                yield step;
            }
        };
    }
}
