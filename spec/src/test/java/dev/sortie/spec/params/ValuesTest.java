package dev.sortie.spec.params;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.Json;
import dev.sortie.model.Value;
import dev.sortie.model.api.LaunchRequest;
import dev.sortie.model.plan.Axis;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.spec.experiment.ExperimentReader;
import dev.sortie.spec.experiment.Experiments;
import dev.sortie.spec.experiment.LaunchFormReader;
import dev.sortie.spec.experiment.OneLiner;
import dev.sortie.spec.experiment.PlanCloner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a task gets for the values that are typed in files, in rows and on the command line. */
class ValuesTest {
    @TempDir
    Path folder;

    /** Each task's variable and its JSON, after the plan has been stored and read again. */
    private static String tasks(Plan plan) {
        var graph = new TaskGraph(Json.read(Json.write(plan), Plan.class));
        return graph.tasks(plan.steps().get(0).name())
                .map(it -> graph.task(it).params().get("x"))
                .map(it -> it.text().equals(it.toJson()) ? it.text() : it.text() + "=" + it.toJson())
                .collect(Collectors.joining(" "));
    }

    private Plan step(String keys, Map<String, String> settings) throws IOException {
        return Experiments.read(folder, "steps:\n  s:\n    run: x\n    " + keys, settings)
                .plan();
    }

    private Plan matrix(String values) throws IOException {
        return step("matrix:\n      x: " + values, Map.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [True, FALSE, true, 'True', NO, on, None] | True=true FALSE=false true True="True" NO="NO" on="on" None="None"
            [null, Null, ~, 'null']                   | null Null=null ~=null null="null"
            [.5, -.5, 2., +3, 08, 1e-3, ., 1.2.3]     | .5=0.5 -.5=-0.5 2.=2.0 +3=3 08="08" 1e-3 .="." 1.2.3="1.2.3"
            [[True, a], {$spelling: a, json: '1'}]    | [true,"a"] {"$spelling":"a","json":"1"}
            1..9..2                                   | 1 3 5 7 9
            '1..6..2'                                 | 1 3 5
            [9..1..-4, 20]                            | 9 5 1 20
            08..12..2                                 | 08="08" 10 12
            0.1..0.5..0.1                             | 0.1 0.2 0.3 0.4 0.5
            -0.5..1..0.75                             | -0.5 0.25 1.0
            1e-4..3e-4..1e-4                          | 0.0001 0.0002 0.0003
            [1:1, 1:2]                                | 1:1="1:1" 1:2="1:2"
            16:9                                      | 16:9="16:9"
            1:30:00                                   | 1:30:00="1:30:00"
            2024-01-15                                | 2024-01-15="2024-01-15"
            ../data                                   | ../data="../data"
            main..dev                                 | main..dev="main..dev"
            4 4 4                                     | 4 4 4="4 4 4"
            '0.1..0.5'                                | 0.1..0.5="0.1..0.5"
            ['range(1,5)', '{1..5}']                  | range(1,5)="range(1,5)" {1..5}="{1..5}"
            {depth: 2}                                | {"depth":2}
            """)
    void aFilesValues(String written, String expected) throws IOException {
        assertThat(tasks(matrix(written))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            True,false,NULL,NO,~          | True=true false NULL=null NO="NO" ~="~"
            adam, sgd                     | adam="adam" sgd="sgd"
            [64,64], [128, 128]           | [64,64] [128, 128]=[128,128]
            [[1,2],["a,]"]],{k: True}     | [[1,2],["a,]"]] {k: True}={"k":true}
            (3,3),uniform(0,1)            | (3,3)="(3,3)" uniform(0,1)="uniform(0,1)"
            "a, b",'True'," ""q"" ",it's  | a, b="a, b" True="True"  "q" =" \\"q\\" " it's="it's"
            "1:10"                        | 1:10="1:10"
            1..5..2, 8                    | 1 3 5 8
            ,--fast                       | ="" --fast="--fast"
            [a-z]+,{name}                 | [a-z]+="[a-z]+" {name}="{name}"
            """)
    void theSameTextMeansTheSameInSetMatrixAndClone(String typed, String expected) throws IOException {
        Plan oneLiner = new OneLiner()
                .entry("matrix", "x", "--matrix", typed)
                .read(null, List.of("x"), folder, Experiments.options(Map.of()))
                .plan();
        assertThat(tasks(step("matrix: {x: [1]}", Map.of("x", typed)))).isEqualTo(expected);
        assertThat(tasks(PlanCloner.of(matrix("[1]"), Map.of("x", typed), List.of())))
                .isEqualTo(expected);
        assertThat(oneLiner.steps().get(0).matrix()).containsExactly(MatrixReader.setAxis("x", typed));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            False          | False=false
            "False"        | False="False"
            [1, 2]         | [1, 2]=[1,2]
            Hello, world   | Hello, world="Hello, world"
            `Answer: `     | `Answer: ="Answer: "`
            1:10           | 1:10="1:10"
            """)
    void aFixedParameterIsOneValue(String typed, String expected) throws IOException {
        assertThat(tasks(step("params: {x: }", Map.of("x", typed)))).isEqualTo(expected);
        assertThat(tasks(PlanCloner.of(step("params: {x: 1}", Map.of()), Map.of("x", typed), List.of())))
                .isEqualTo(expected);
    }

    @Test
    void nullIsAValueAndNothingAsksForOne() throws IOException {
        assertThat(tasks(step("params: {x: null}", Map.of()))).isEqualTo("null");
        assertThatThrownBy(() -> step("params: {x: }", Map.of())).hasMessageContaining("needs a value");
    }

    @Test
    void aTableThatPandasWroteIsTyped() throws IOException {
        Files.writeString(folder.resolve("rows.csv"), "x,n\nTrue,1\nFALSE,2\nnull,3\nNO,4\n");
        assertThat(tasks(step("rows: rows.csv", Map.of()))).isEqualTo("True=true FALSE=false null NO=\"NO\"");
    }

    @Test
    void aStoredValueWithoutASpellingStaysWhatItWas() {
        Axis stored = Json.read(
                "{\"name\":\"x\",\"values\":[\"False\",false,null,{\"a\":1}],\"first\":0,\"count\":0}", Axis.class);
        assertThat(stored.values())
                .containsExactly(
                        Value.string("False"), Value.unquoted("false"), Value.NULL, new Value("{\"a\":1}", true));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0.1..0.5",
                "range(1,5)",
                "np.linspace(0, 1, 5)",
                "1:10",
                "0:0.1:1",
                "1-10",
                "1-100%5",
                "{1..5}",
                "{a,b}",
                "run{1..5}",
                "choice(a,b)",
                "tune.loguniform(1e-5, 1e-1)",
                "1...5",
                "1..=5",
                "1 to 5",
                "$(seq 1 5)",
                "a..e",
                "1..9:2"
            })
    void anotherToolsSyntaxIsRefusedAndTheAdviceWorks(String text) throws IOException {
        assertThatThrownBy(() -> matrix(text))
                .hasMessageContainingAll("sortie.yaml:5: ", "put it in quotes: \"" + text + "\"");
        assertThatThrownBy(() -> step("matrix: {x: [1]}", Map.of("x", text)))
                .hasMessageContaining("put it in quotes: 'x=\"" + text + "\"'");
        String asText = text + "=\"" + text + "\"";
        assertThat(tasks(matrix('"' + text + '"'))).isEqualTo(asText);
        assertThat(tasks(step("matrix: {x: [1]}", Map.of("x", '"' + text + '"'))))
                .isEqualTo(asText);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0.1, 0.01           | put the values in [ ]
            [1, 2, ..., 10]     | is not a sweep that Sortie knows
            [range(1,5)]        | is not a sweep that Sortie knows
            {min: 0, max: 1}    | is described as in another tool
            1..2..9             | its step comes last
            1..9..0             | has a step of 0
            9..1..2             | negative step
            0..1..1e-9          | has 1000000001 values, and the limit is 200000
            0..1e99..1e-99      | and the limit is 200000
            """)
    void aSweepThatCannotBeMeantIsRefused(String written, String message) {
        assertThatThrownBy(() -> matrix(written)).hasMessageContainingAll("sortie.yaml:5: ", message);
    }

    @Test
    void aSweepWhereOneValueBelongsIsRefused() {
        assertThatThrownBy(() -> step("params: {x: 1..3}", Map.of())).hasMessageContaining("looks like a sweep");
        assertThatThrownBy(() -> step("params: {x: 1}", Map.of("x", "1..3")))
                .hasMessageContaining("looks like a sweep");
        assertThatThrownBy(() -> step("matrix: {x: 1}", Map.of("x", "[1,2],[3,4")))
                .hasMessageContaining("left open");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "matrix: {x: ['True', True, 'a, b', ' c', '1:10', 'q\"', null, [1, 'a,b'], {k: 1}, 1..3, '4..5']}",
                "params: {x: 'False'}",
                "params: {x: '1..3'}",
                "params: {x: [1, a]}",
                "params: {x: '\"a\"'}"
            })
    void aFormShowsWhatGivesTheSameValuesAgain(String keys) throws IOException {
        Plan written = step(keys, Map.of());
        LaunchRequest.Field field = LaunchFormReader.of(ExperimentReader.tree(folder.resolve("sortie.yaml")), "", "")
                .fields()
                .get(0);
        assertThat(tasks(step(keys, Map.of(field.name(), field.value())))).isEqualTo(tasks(written));
    }
}
