package dev.sortie.spec.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.SortieException;
import dev.sortie.spec.experiment.Experiments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RowsTest {
    @TempDir
    Path folder;

    private List<String> rows(String text) throws IOException {
        Files.writeString(folder.resolve("rows.txt"), text);
        return Experiments.params(Experiments.read(folder, "steps: {s: {rows: rows.txt, run: echo $rate}}"), "s");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rate,my name\n1e-3,\"a, b\"\n08,c\n",
                "\uFEFFrate,my name\r\n1e-3,\"a, b\"\r\n08,c",
                "rate;my name\n1e-3;a, b\n08;c\n",
                "sep=;\nrate;my name\n1e-3;a, b\n08;c\n",
                "rate\tmy name\n1e-3\ta, b\n08\tc\n",
                "Spring sweep,,\n\n,,\nrate,my name,\n\n1e-3,\"a, b\",\n,,\n08,c,\n",
                "# by hand, roughly\nrate , my name\n 1e-3 , \"a, b\"\nrate , my name\n08,c\n",
                "\"rate\",\"my name\"\n\"1e-3\",\"a, b\"\n\"08\",\"c\"\n",
                "{\"rate\": 1e-3, \"my name\": \"a, b\"}\r\n\r\n{\"rate\": \"08\", \"my name\": \"c\"}",
                "[{\"rate\": 1e-3, \"my_name\": \"a, b\"},\n{\"rate\": \"08\", \"my_name\": \"c\"}]"
            })
    void theSameRowsHoweverTheyWereSaved(String text) throws IOException {
        assertThat(rows(text))
                .containsExactly("{\"rate\":1e-3,\"my_name\":\"a, b\"}", "{\"rate\":\"08\",\"my_name\":\"c\"}");
    }

    static Stream<Arguments> ambiguous() {
        return Stream.of(
                Arguments.of("rate;n\n\n0,5;1\n", "rows.txt:3: '0,5' could be a number with a decimal comma"),
                Arguments.of("0.1,1\n0.2,2\n", "rows.txt:1: the first row must name the columns"),
                Arguments.of("rate,n\n1,2,3\n", "rows.txt:2: '3' is in column 3"),
                Arguments.of("rate,n\n1,2\nTotal\n", "rows.txt:3: this row ends before the column 'n'"),
                Arguments.of("rate,n\n1,2\nTotal,2\n", "rows.txt:3: this looks like a row of totals"),
                Arguments.of("rate,n\n[Hz],-\n1,2\n", "rows.txt:2: this looks like a row of units"),
                Arguments.of("rate,rate\n1,2\n", "two columns are named"),
                Arguments.of("Rate,n\n1,2\n", "uses $rate, which nothing sets; did you mean 'Rate'?"),
                Arguments.of("Fit,Size\nrate,n\n1,2\n", "uses $rate, which nothing sets; choose from Fit, Size"),
                Arguments.of("{\"rate\": 1}\n{\"n\": 2}\n", "uses $rate, which row 2 lacks"),
                Arguments.of("rate,n\n\"1,2\n", "rows.txt:2: a quote is left open"),
                Arguments.of("{\"rate\": 1}\n{\"rate\": }\n", "rows.txt:2: this is not valid JSON"),
                Arguments.of("rate,n\n1,2\n3,a\0b\n", "rows.txt:3: text can't hold the character U+0000"),
                Arguments.of("{\"rate\": 1}\n{\"rate\": \"a\\u0000\"}\n", "rows.txt:2: text can't hold"),
                Arguments.of("rate,n\n", "there are no rows"));
    }

    @ParameterizedTest
    @MethodSource("ambiguous")
    void whatIsAmbiguousIsNamed(String text, String message) {
        assertThatThrownBy(() -> rows(text)).isInstanceOf(SortieException.class).hasMessageContaining(message);
    }

    @Test
    void aRowThatLeavesANameOutTakesItsDefault() throws IOException {
        Files.writeString(folder.resolve("rows.jsonl"), "{\"rate\": 1}\n{\"n\": 2}\n");
        var read = Experiments.read(folder, "steps: {s: {rows: rows.jsonl, params: {rate: 5}, run: echo $rate}}");
        assertThat(Experiments.params(read, "s")).containsExactly("{\"rate\":1}", "{\"rate\":5,\"n\":2}");
    }

    @Test
    void aValueThatIsSpeltLikeAVariableOfTheScriptIsNoHeading() throws IOException {
        Files.writeString(folder.resolve("rows.txt"), "kind,n\nf,1\n");
        for (String script : List.of("echo $1", "for f in a; do echo $f $kind; done")) {
            var read = Experiments.read(folder, "steps: {s: {rows: rows.txt, run: '" + script + "'}}");
            assertThat(Experiments.params(read, "s")).hasSize(1);
        }
    }
}
