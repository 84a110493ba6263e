package dev.sortie.cli.submit;

import dev.sortie.spec.experiment.OneLiner;
import dev.sortie.spec.step.StepKeys;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that describe the one step of {@code sortie run ... -- COMMAND}. All but its name come from the step keys. */
final class StepOptions {
    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "With a command: the experiment's name (default: the program's).")
    @Nullable
    String name;

    private final List<FlagOption> flags = FlagOption.of(StepKeys.all());

    @Spec
    void addFlagsTo(CommandSpec command) {
        flags.forEach(it -> command.addOption(it.option()));
    }

    OneLiner toOneLiner() {
        var step = new OneLiner();
        flags.forEach(it -> it.applyTo(step));
        return step;
    }
}
