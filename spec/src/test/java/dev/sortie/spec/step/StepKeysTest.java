package dev.sortie.spec.step;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.model.Json;
import dev.sortie.model.Resources;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import dev.sortie.spec.yaml.YamlReader;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StepKeysTest {
    @TempDir
    Path folder;

    /** Adds a line to the setup. */
    private record SetupLine(String key, int order) implements StepExtension {
        @Override
        public List<KeyDefinition> keys() {
            return List.of(KeyDefinition.of(key, "{}"));
        }

        @Override
        public UnaryOperator<Yaml.Mapping> rewriter(Path folder) {
            return step ->
                    step.with("setup", YamlConverter.tree(step.text("setup").orElse("") + key, step.where()));
        }
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                CommandKeys.class,
                ParamKeys.class,
                EnvironmentKeys.class,
                DataKeys.class,
                SchedulingKeys.class,
                CachingKeys.class,
                ReportingKeys.class,
                SweepKeys.class,
                StepPolicyKeys.class,
                ListedTaskKeys.class
            })
    void everyKeyThatIsDefinedIsKnown(Class<?> group) throws IllegalAccessException {
        for (Field field : group.getDeclaredFields()) {
            if (field.getType() == StepKey.class) {
                assertThat(StepKeys.own().definitions()).contains(((StepKey<?>) field.get(null)).definition());
            }
        }
    }

    @Test
    void theNamesInMessagesAreThoseOfKeys() {
        List<String> defined =
                StepKeys.own().definitions().stream().map(KeyDefinition::name).toList();
        assertThat(defined)
                .containsAll(StepKeys.own().ofSteps())
                .containsAll(StepKeys.own().ofTasks());
    }

    @Test
    void theSchemasOfMappingsHaveTheKeysThatTheirReadersTake() {
        assertThat(properties(DataKeys.INPUTS)).containsExactlyInAnyOrderElementsOf(InputReader.KEYS);
        assertThat(properties(DataKeys.OUTPUTS)).containsExactlyInAnyOrderElementsOf(DataKeys.OUTPUT_KEYS);
        assertThat(properties(SchedulingKeys.RESOURCES)).containsExactlyInAnyOrderElementsOf(Resources.KEYS);
        assertThat(properties(EnvironmentKeys.CONTAINER))
                .containsExactlyInAnyOrderElementsOf(EnvironmentKeys.CONTAINER_KEYS);
    }

    private static List<String> properties(StepKey<?> key) {
        return Json.read(key.definition().schema(), JsonNode.class)
                .findValue("properties")
                .propertyStream()
                .map(Map.Entry::getKey)
                .toList();
    }

    @Test
    void extensionsRewriteInTheirOrderAndOnlyStepsThatHaveTheirKeys() {
        var keys = new StepKeys(List.of(new SetupLine("a", 1), new SetupLine("b", -1), new SetupLine("c", 0)));
        Yaml.Mapping step = YamlReader.parse("{a: 1, b: 1, c: null}", "test");
        assertThat(keys.rewriter(folder).apply(step).text("setup")).contains("ba");
        assertThat(keys.ofTasks()).contains("a", "b", "c");
    }

    @Test
    void anExtensionCannotTakeAKeyThatExists() {
        assertThatThrownBy(() -> new StepKeys(List.of(new SetupLine("matrix", 0))))
                .hasMessageContaining("the step key 'matrix', which exists already");
    }

    @Test
    void extensionsAreLookedForOnlyWhenAKeyIsUnknown() {
        assertThat(neededBy("{defaults: {cache: true}, steps: {s: {tasks: [{name: a, run: x}]}}}"))
                .isSameAs(StepKeys.own());
        assertThat(neededBy("{defaults: {other: 1}}")).isNotSameAs(StepKeys.own());
        assertThat(neededBy("{steps: {s: {other: 1}}}")).isNotSameAs(StepKeys.own());
        assertThat(neededBy("{steps: {s: {tasks: [{other: 1}]}}}")).isNotSameAs(StepKeys.own());
    }

    private static StepKeys neededBy(String experiment) {
        return StepKeys.neededBy(YamlReader.parse(experiment, "test"));
    }
}
