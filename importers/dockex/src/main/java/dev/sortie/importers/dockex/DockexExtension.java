package dev.sortie.importers.dockex;

import dev.sortie.spec.step.KeyDefinition;
import dev.sortie.spec.step.StepExtension;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;

/** The keys with which a step runs a Dockex module. */
public final class DockexExtension implements StepExtension {
    @Override
    public List<KeyDefinition> keys() {
        return List.of(
                KeyDefinition.of("module", """
                        {"description": "The folder of a Dockex module.", "type": "string"}""", KeyDefinition.Trait.LOCAL_PATHS),
                KeyDefinition.of("merge", """
                        {"description": "How params combine with a module's defaults.", "enum": ["shallow", "nested"]}"""),
                KeyDefinition.of("optional_outputs", """
                        {"description": "The outputs that a module need not leave.", "type": ["boolean", "array", "string"]}"""));
    }

    @Override
    public UnaryOperator<Yaml.Mapping> rewriter(Path folder) {
        return new ModuleExpander(folder)::expand;
    }

    /** A module supplies the command and the outputs, which other extensions may add to. */
    @Override
    public int order() {
        return -10;
    }
}
