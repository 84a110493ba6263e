package dev.sortie.server.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.RunId;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.RunView;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When earlier results are reused, and that those are the right ones. */
class ResultCacheTest {
    @RegisterExtension
    static final TestServer server = new TestServer();

    private static List<String> outputs(String step, int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> server.read("out/" + step + "/" + i + "/o"))
                .toList();
    }

    private static List<String> reasons(Preview preview) {
        return preview.steps().stream()
                .flatMap(it -> it.tasks().stream())
                .map(Preview.TaskPreview::reason)
                .toList();
    }

    @Test
    void replicatesKeepTheirOwnResults() {
        TestServer.Draft rows = server.experiment("steps: {main: {rows: rows.csv, files: [], run: ok, outputs: o}}")
                .cache(CachePolicy.ON);
        server.write("rows.csv", "T\n300\n300\n300\n");
        rows.run();
        List<String> first = outputs("main", 3);
        assertThat(first).doesNotHaveDuplicates();

        server.write("rows.csv", "T\n200\n300\n300\n300\n300\n");
        assertThat(rows.run().counts().cached()).isEqualTo(3);
        assertThat(outputs("main", 5)).doesNotHaveDuplicates();
        assertThat(outputs("main", 5).subList(1, 4)).isEqualTo(first);
    }

    @Test
    void soDoTwinStepsAndWhatFollowsThem() {
        TestServer.Draft twins = server.experiment("""
      defaults: {cache: true, outputs: o, files: [], run: ok}
      steps: {main: {matrix: {T: [300, 300]}}, twin: {matrix: {T: [300, 300]}}, next: {each: main}}
      """);
        Supplier<List<String>> all = () -> Stream.of("main", "twin", "next")
                .flatMap(it -> outputs(it, 2).stream())
                .toList();
        twins.run();
        List<String> before = all.get();

        assertThat(twins.run().counts().cached()).isEqualTo(6);
        assertThat(all.get()).isEqualTo(before).doesNotHaveDuplicates();
    }

    @Test
    void theCacheGoesByContentAndSaysWhatChanged() throws IOException {
        Path library = server.write("lib.sh", "one");
        String yaml =
                "defaults: {cache: true}\nsteps: {s: {matrix: {n: [1, 2]}, run: same, outputs: o}, t: {each: s, files: [], inputs: ['s:o'], run: ok, outputs: p}}";
        RunId first = server.experiment(yaml).run().id();

        Files.setLastModifiedTime(library, FileTime.fromMillis(0));
        TestServer.Draft more = server.experiment(yaml).set("n", "0,1,2");
        assertThat(more.preview().steps())
                .extracting(Preview.StepPreview::cached)
                .containsExactly(2, 2);
        assertThat(reasons(more.preview())).contains("depends on what s.1 produces");
        assertThat(more.run().counts().cached()).isEqualTo(4);

        server.write("lib.sh", "two");
        String changed = "the files (lib.sh) changed since " + first;
        assertThat(reasons(server.experiment(yaml).preview())).contains(changed);
        RunView again = server.experiment(yaml).run();
        assertThat(again.steps())
                .as("the same output of s spares t")
                .extracting(it -> it.counts().cached())
                .containsExactly(0, 2);
        assertThat(server.why(again.id(), "s.2")).contains(changed);
        assertThat(server.experiment(yaml).cache(CachePolicy.OFF).run().counts().cached())
                .isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
    setup: 'true'  | the setup
    check: 'true'  | the check or the accepted exit codes
    ok_exit: any   | the check or the accepted exit codes
    env: {A: b}    | 'env'
    symlinks: keep | 'symlinks'
    """)
    void aSettingThatLeavesItsDefaultIsAMiss(String setting, String name) {
        String step = "steps: {s: {cache: true, files: [], run: ok, outputs: o%s}}";
        server.experiment(step.formatted("")).run();
        assertThat(reasons(server.experiment(step.formatted(", " + setting)).preview()))
                .singleElement()
                .asString()
                .contains(name + " changed since ");
    }

    @Test
    void aFailureIsNeverReused() {
        TestServer.Draft failing = server.experiment("steps: {s: {cache: true, run: fail, outputs: o}}");
        failing.run();
        assertThat(server.nodes.started(failing.run().id())).hasSize(1);
    }

    @Test
    void aStepReusesAnEarlierRunsFilesThoughItsCommandHasChanged() {
        String steps = """
      defaults: {files: []}
      steps:
        a: {matrix: {i: 1..2}, run: %s, outputs: [kept, {path: big, save: false}]%s}
        b: {each: a, inputs: {big: "a:big"}, run: ok, outputs: o}
      """;
        RunId first = server.experiment(steps.formatted("same", "")).run().id();
        assertThat(server.folder.resolve("out/a/2/kept")).exists();
        assertThat(server.folder.resolve("out/a/2/big")).doesNotExist();

        String reusing = steps.formatted("changed", ", reuse: " + first);
        server.experiment(reusing).run();
        assertThat(server.read("out/b/2/o")).endsWith(" same");
        assertThatThrownBy(server.experiment(reusing).set("i", "3")::submit).hasMessageContaining("remove 'reuse'");

        server.experiment(steps.formatted("changed", "")).run();
        assertThat(server.read("out/b/2/o")).doesNotContain("same");
    }
}
