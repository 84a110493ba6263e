package dev.sortie.runner.logs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MetricsTest {
    @TempDir
    Path folder;

    @Test
    void pythonDictionariesAndLogLinesCountBesideJson() throws IOException {
        Path file = Files.writeString(folder.resolve("metrics"), """
                {"json": 1e-3}
                1709285400.25, {'loss': 0.42, 'note': "it's True", 'done': False, 'best': None}\r
                1709285401.5, {'loss': np.float32(0.25), 'acc': tensor(1., device='cuda:0'), 'odd': nan, 'tiny': 1e-05}
                1709285402, {'cut': 0.""");
        Path log = Files.writeString(folder.resolve("log"), """
                Train step=40 loss=0.3 lr=1e-4 file=a.txt
                50%\rINFO:root:Validation epoch=2 top-1=0.9
                Training step=1 loss=9
                Test loss=9
                """);
        assertThat(Value.toJson(Metrics.last(file, log))).isEqualTo("""
                {"step":40,"Train_loss":0.3,"Train_lr":1e-4,"epoch":2,"Validation_top-1":0.9,"json":1e-3,"loss":0.25,\
                "note":"it's True","done":false,"best":null,"acc":1.0,"odd":"NaN","tiny":1e-05,\
                "metrics_error":"line 4 is cut off: 1709285402, {'cut': 0."}""");
    }

    private Path afterAnOlderValue(String written) throws IOException {
        return Files.writeString(folder.resolve("metrics"), "{\"a\": 9}\n" + written.replace("<NL>", "\n"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {<NL>  "b": {<NL>    "c": [<NL>1, 2]<NL>  },<NL>  "a": 1<NL>}<NL> | 1
            {"a": 2}{"a": 3} {"a": 1}                                         | 1
            [{'a': 2},<NL> {'a': 1}]                                          | 1
            {"a": 2},<NL>{"a": 1,},<NL>                                       | 1
            {'a': nan}                                                        | "NaN"
            {"a": -nan}                                                       | "NaN"
            {"a": -inf}                                                       | "-Infinity"
            {"a": Infinity}                                                   | "Infinity"
            {"a": .25}                                                        | 0.25
            {"a": -.5e-3}                                                     | -0.5e-3
            {"a": +007}                                                       | 7
            {"a": 0.15D+02}                                                   | 0.15e+02
            {a: 0.5, b: adam}                                                 | 0.5
            b=1 a=.5                                                          | 0.5
            {'a': np.float32(0.25), 1: None}                                  | 0.25
            {'a': np.float64(nan)}                                            | "NaN"
            {'a': np.True_}                                                   | true
            {'a': tensor([0.5000], device='cuda:0', grad_fn=<MeanBackward0>)} | 0.5000
            {'a': array([1., 2.],<NL>      dtype=float32)}                    | [1.0,2.0]
            {"a": [0.1 0.2]}                                                  | [0.1,0.2]
            {'a': <tf.Tensor: shape=(), dtype=float32, numpy=0.4>}            | 0.4
            {'a': Decimal('0.10')}                                            | 0.10
            {'a': Fraction(1, 3)}                                             | "Fraction(1, 3)"
            {'a': (1, 'it\\'s }\\x41\\u0042')}                                | [1,"it's }AB"]
            defaultdict(<class 'float'>, {'a': 1})                            | 1
            OrderedDict([('a', 1), ('b', 2)])                                 | 1
            """)
    void whatProgramsReallyWriteIsTheLastValue(String written, String expected) throws IOException {
        Map<String, Value> last = Metrics.last(afterAnOlderValue(written));
        assertThat(last).doesNotContainKey(Metrics.ERROR);
        assertThat(last.get("a").toJson()).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{\"a\": }", "{\"a\": 0,25}", "{\"a\": 1 2}", "a=0,25", "a: 0.5", "{\"a\": 1, \"b\": \"open}"})
    void aReportThatCannotBeReadIsNamedAndItsOlderValuesGo(String written) throws IOException {
        assertThat(Metrics.last(afterAnOlderValue(written + "\n{\"z\": 1}\n")))
                .containsOnlyKeys("z", Metrics.ERROR)
                .containsEntry(Metrics.ERROR, Value.string("line 2 can't be read: " + written));
    }

    @Test
    void aRunningTaskMayBeInTheMiddleOfAReportAndIsNotQuoted() throws IOException {
        assertThat(Metrics.soFar(afterAnOlderValue("{\"a\": 0."), null)).containsOnlyKeys("a");
        assertThat(Metrics.soFar(afterAnOlderValue("secret\n"), null))
                .containsEntry(Metrics.ERROR, Value.string("line 2 can't be read"));
    }

    @Test
    void limitsAreNamedButManyShortReportsMayShareALine() throws IOException {
        assertThat(Value.toJson(Metrics.last(afterAnOlderValue("{\"a\": 2}".repeat(20_000) + "{\"a\": 1}"))))
                .isEqualTo("{\"a\":1}");
        assertThat(Metrics.last(afterAnOlderValue("{\"a\": " + "[".repeat(30_000) + "]".repeat(30_000) + "}")))
                .containsOnlyKeys(Metrics.ERROR);
        String names = IntStream.range(0, 1000).mapToObj(i -> "n" + i + "=1\n").collect(Collectors.joining());
        assertThat(Metrics.last(afterAnOlderValue(names)))
                .containsEntry(Metrics.ERROR, Value.string("only the first 1000 names are kept"));
    }
}
