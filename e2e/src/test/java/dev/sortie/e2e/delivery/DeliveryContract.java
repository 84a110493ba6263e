package dev.sortie.e2e.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Delivery destroys nothing and mixes no runs, whether the server writes the files or its client does. */
abstract class DeliveryContract {
    private final Harness sortie;

    DeliveryContract(Harness sortie) {
        this.sortie = sortie;
    }

    abstract Harness.Done command(String... arguments);

    Path file(String path) {
        return sortie.folder.resolve(path);
    }

    private String gate(String name) {
        return Harness.gate(name).replace("$SHARED", sortie.shared.toString());
    }

    private String submit(String... arguments) {
        return command(Stream.concat(Stream.of("run", "-d"), Stream.of(arguments))
                        .toArray(String[]::new))
                .ok()
                .out()
                .strip();
    }

    String run(int code, String... arguments) {
        String id = submit(arguments);
        command("wait", id).exits(code);
        return id;
    }

    private List<String> files(String folder) {
        return Harness.system("cd " + file(folder) + "; find . -type f ! -name '.sortie-*' | cut -c3- | sort")
                .lines()
                .toList();
    }

    @Test
    void aLinkToAnotherFolderIsNeverWrittenThroughAndWhatIsReplacedComesBack() throws IOException {
        sortie.write("scf/out/density", "parent");
        sortie.write("scf/wave", "parent");
        Path log = sortie.write("nscf/log", "yesterday");
        Files.setLastModifiedTime(log, FileTime.fromMillis(1_000_000));
        Files.createSymbolicLink(file("nscf/out"), Path.of("../scf/out"));
        Files.createSymbolicLink(file("nscf/wave"), Path.of("../scf/wave"));
        String id = submit(
                "--folders",
                "nscf",
                "--output",
                "out",
                "--output",
                "log",
                "--output",
                "wave",
                "--",
                "mkdir -p out; echo child | tee out/density log wave");
        Harness.Done done = command("wait", id).ok();
        assertThat(done.err())
                .contains(
                        "nscf/out.sortie-" + id + "/density", "Replaced 2 files; 'sortie pull " + id + " --replaced'");
        assertThat(List.of(file("scf/out/density"), file("scf/wave")))
                .allSatisfy(it -> assertThat(it).hasContent("parent"));
        assertThat(List.of(file("nscf/out.sortie-" + id + "/density"), log, file("nscf/wave")))
                .allSatisfy(it -> assertThat(it).hasContent("child"));
        assertThat(file("nscf/out")).isSymbolicLink();

        sortie.run("gc").ok();
        command("pull", id, "--replaced", "--out", "old").ok();
        assertThat(file("old/nscf/log")).hasContent("yesterday");
        assertThat(command("pull", id, "--replaced").ok().out()).contains("Brought back 2 files");
        assertThat(log).hasContent("yesterday");
        assertThat(Files.getLastModifiedTime(log).toMillis()).isEqualTo(1_000_000);
        assertThat(Files.readSymbolicLink(file("nscf/wave"))).hasToString("../scf/wave");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLaterSubmissionWinsWhicheverEndsFirst(boolean laterEndsFirst) {
        sortie.write("case/in", "");
        sortie.experiment("""
                defaults: {files: [], params: {v: }, outputs: o, run: '%s; echo $v > o'}
                steps: {own: {folders: case}, shared: {}}
                """.formatted(gate("$v")));
        String earlier = submit("--out", "out", "--set", "v=earlier");
        String later = submit("--out", "out", "--set", "v=later");
        for (String which : laterEndsFirst ? List.of("later", "earlier") : List.of("earlier", "later")) {
            sortie.open(which);
            command("wait", which.equals("later") ? later : earlier).ok();
        }
        assertThat(List.of(file("case/o"), file("out/shared/o")))
                .allSatisfy(it -> assertThat(it).hasContent("later"));
        assertThat(files("out")).containsExactly("results.csv", "shared/o");
        assertThat(file("out/results.csv")).content().contains("later").doesNotContain("earlier");
        if (laterEndsFirst) {
            assertThat(command("show", earlier).ok().out())
                    .contains("a later run delivers to", "sortie-results/" + earlier);
            assertThat(List.of(file("case/o.sortie-" + earlier), file("sortie-results/" + earlier + "/shared/o")))
                    .allSatisfy(it -> assertThat(it).hasContent("earlier"));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReusedResultsFolderHoldsOneRunAndTheUsersOwnFiles(boolean madeByTheUser) throws IOException {
        if (madeByTheUser) {
            Files.createDirectory(file("out"));
        }
        String frames = "mkdir f; for n in $(seq $frames); do echo $frames > f/$n; done; test $i != $fails";
        sortie.experiment(
                "steps: {main: {files: [], matrix: {i: 1..3}, params: {frames: 5, fails: 0}, run: '%s', outputs: f}, old: {files: [], run: touch o, outputs: o}}"
                        .formatted(frames));
        run(0, "--out", "out");
        sortie.write("out/notes", "mine");
        sortie.experiment(
                "steps: {main: {files: [], matrix: {i: 1..2}, params: {frames: 2, fails: 2}, run: '%s', outputs: f}}"
                        .formatted(frames));
        String second = run(1, "--out", "out");
        assertThat(files("out")).containsExactly("main/1/f/1", "main/1/f/2", "notes", "results.csv");
        assertThat(file("out/results.csv")).content().contains("main.2,failed").doesNotContain("main.3");
        command("pull", second, "--replaced", "--out", "before").ok();
        assertThat(files("before/out")).hasSize(17).contains("main/3/f/5", "old/o", "results.csv");
    }

    @Test
    void taskFoldersInTheResultsFolderAreNotCleared() {
        run(0, "--out", "out", "--matrix", "i=1..2", "--output", "o", "--", "echo $i > o");
        run(0, "--out", "out", "--folders", "out/main/*", "--output", "p", "--", "cp o p");
        assertThat(files("out")).containsExactly("main/1/o", "main/1/p", "main/2/o", "main/2/p", "results.csv");
    }

    @Test
    void aCopyOfAResultsFolderIsClearedByItsTable() {
        run(0, "--out", "first", "--matrix", "i=1..2", "--output", "o", "--", "echo $i > o");
        sortie.write("out/notes/mine", "mine");
        Harness.system("cp -r " + file("first") + "/* " + file("out"));
        run(0, "--out", "out", "--matrix", "i=1..1", "--output", "p", "--", "echo $i > p");
        assertThat(files("out")).containsExactly("main/1/p", "notes/mine", "results.csv");
    }

    @Test
    void aChangeOfPermissionsIsNoEdit() {
        run(0, "--out", "out", "--output", "o", "--", "echo first > o");
        String second = submit("--out", "out", "--output", "o", "--", gate("go") + "; echo second > o");
        Harness.system("chmod -R g+w " + file("out"));
        sortie.open("go");
        command("wait", second).ok();
        assertThat(files("out")).containsExactly("main/o", "results.csv");
        assertThat(file("out/main/o")).hasContent("second");
    }

    @Test
    void aTableAndAFolderOfTheUsersOwnStay() {
        sortie.write("results.csv", "my,table\n");
        sortie.write("main/model.py", "mine");
        sortie.experiment("steps: {main: {files: [], run: touch o, outputs: o}}");
        run(0, "--out", ".");
        String second = run(0, "--out", ".");
        assertThat(file("results.csv")).hasContent("my,table");
        assertThat(file("results.csv.sortie-" + second)).content().startsWith("step,task,state");
        assertThat(files("main")).containsExactly("model.py", "o");
    }

    @Test
    void aCloneLeavesTheFirstRunsFoldersAlone() {
        sortie.write("cases/a/in", "");
        String first = run(0, "--folders", "cases/*", "--output", "o", "--", "echo $SORTIE_RUN > o");
        String clone = command("clone", first, "--out", "again", "--json")
                .ok()
                .json()
                .get("id")
                .asText();
        assertThat(file("cases/a/o")).hasContent(first);
        assertThat(file("again/main/1/o")).hasContent(clone);
    }

    @Test
    void whatWasComputedFromAPartOfASweepRunsAgainOnceARetryAddsToIt() {
        sortie.experiment("""
                defaults: {files: [], env: {SHARED: %s}}
                steps:
                  s: {matrix: {i: 1..4}, tolerate: 25%%, run: 'echo $i > o; test $i != 2 || test -e $SHARED/mended', outputs: [o]}
                  all: {inputs: {in: "s:o"}, run: 'echo ran >> $SHARED/ledger; mkdir seen; ls in | wc -l > n; touch seen/$(cat n)', outputs: [n, seen]}
                  resumed: {workspace: resume, inputs: ["all:n"], run: 'cp n last; test $(cat n) = 4', outputs: [last]}
                  partial: {inputs: ["all:n"], run: 'cp n last; test $(cat n) = 3', outputs: [last]}
                """.formatted(sortie.shared));
        String id = run(1, "--out", "out");
        assertThat(files("out")).contains("all/seen/3", "partial/last");
        command("retry", id).exits(1);
        assertThat(sortie.lines("ledger"))
                .as("the same part needs no second gathering")
                .hasSize(1);
        sortie.open("mended");
        command("retry", id).exits(1);
        assertThat(file("out/resumed/last")).hasContent("4");
        assertThat(files("out"))
                .containsExactly(
                        "all/n", "all/seen/4", "results.csv", "resumed/last", "s/1/o", "s/2/o", "s/3/o", "s/4/o");
    }
}
