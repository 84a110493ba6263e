package dev.sortie.cli.submit;

import dev.sortie.model.SortieException;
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

    private List<FlagOption> flags = List.of();
    private @Nullable SortieException brokenPlugin;

    @Spec
    void addFlagsTo(CommandSpec command) {
        try {
            flags = FlagOption.of(StepKeys.all());
        } catch (SortieException e) {
            // Thrown while the parser is being built, it would reach the user as a stack trace.
            brokenPlugin = e;
            flags = FlagOption.of(StepKeys.own());
        }
        flags.forEach(it -> command.addOption(it.option()));
    }

    OneLiner toOneLiner() {
        if (brokenPlugin != null) {
            throw brokenPlugin;
        }
        var step = new OneLiner();
        flags.forEach(it -> it.applyTo(step));
        return step;
    }
}
