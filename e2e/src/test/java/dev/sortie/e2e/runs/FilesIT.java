package dev.sortie.e2e.runs;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import dev.sortie.model.api.RunView;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Snapshots, inputs, undeliverable outputs and clean-up. */
class FilesIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    private static Path file(String path) {
        return sortie.folder.resolve(path);
    }

    @Test
    void aFailureForWantOfAnIgnoredPathGetsARemedyThatWorksInPlaceOfRetry() {
        sortie.write(".gitignore", "data/\n");
        sortie.write("data/a.csv", "1\n");
        assertThat(sortie.run("run", "--", "cat data/a.csv").exits(1).err())
                .contains("data/ was left out of the snapshot, because .gitignore matches it", "--input data=data");
        assertThat(sortie.run("show").out()).contains("data/ was left out").doesNotContain("sortie retry");
        assertThat(sortie.run("run", "--input", "data=data", "--", "cat data/a.csv")
                        .ok()
                        .out())
                .isEqualTo("1\n");
        sortie.run("run", "--", "cat nowhere/a.csv").exits(1);
        assertThat(sortie.run("show").out()).contains("sortie retry").doesNotContain("left out");
    }

    @Test
    void theDefaultSnapshotLeavesOutWhatIsIgnoredAndIsTakenAtSubmission() throws IOException {
        Stream.of("kept", "sub/kept", ".git/HEAD", "a.log", "keep.log", "sub/local", "venv/x", "sortie-results/old/x")
                .forEach(it -> sortie.write(it, "before"));
        sortie.write(".gitignore", "\uFEFF*.log\r\nvenv/\r\n");
        sortie.write(".sortieignore", "!keep.log\n.*ignore\n");
        sortie.write("sub/.gitignore", "/local\n.gitignore\n");
        Files.createSymbolicLink(file("link"), file("kept"));
        Files.createSymbolicLink(file("circle"), sortie.folder);
        sortie.experiment(
                "steps:\n  first: {run: '%s'}\n  s: {after: first, run: 'echo x >> link; find . -type f | sort; cat kept'}"
                        .formatted(gate("go")));
        sortie.submit();
        sortie.write("kept", "after");
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(sortie.run("logs", "last", "s").ok().out())
                .isEqualTo("./keep.log\n./kept\n./link\n./sub/kept\nbefore");
    }

    @Test
    void aBigDefaultSnapshotIsRefusedButCanBeMounted() throws IOException {
        try (var big = new RandomAccessFile(sortie.write("data/big.bin", "").toFile(), "rw")) {
            big.setLength(3L << 30);
        }
        assertThat(sortie.run("run", "--", "true").exits(2).err())
                .contains("3 GB  data/", "'files'", "mount: true", "in-place");
        sortie.experiment(
                "steps: {s: {cache: true, files: [], inputs: {d: {source: data, mount: true, version: 1}}, run: wc -c < d/big.bin > size, outputs: size}}");
        sortie.finish(0);
        assertThat(file("out/s/size")).hasContent("3221225472");
        assertThat(sortie.finish(0).counts().cached()).isOne();
    }

    @Test
    void outputsReturnIntoFoldersAndNeverOverAnEdit() {
        Stream.of("a", "b", "c d").forEach(it -> sortie.write("cases/" + it + "/in", it));
        sortie.write("cases/a/log", "stale");
        String[] command = {"--cache", "--folders", "cases/*", "--output", "log", "--", gate("go") + "; cp in log"};
        RunId run = sortie.submit(command);
        sortie.write("cases/b/log", "my notes");
        sortie.open("go");
        assertThat(sortie.run("wait").ok().err()).contains("cases/b/log.sortie-" + run);
        assertThat(Stream.of("a/log", "b/log", "b/log.sortie-" + run, "c d/log")
                        .map(it -> Harness.unchecked(() -> Files.readString(file("cases/" + it)))))
                .containsExactly("a", "my notes", "b", "c d");
        // Only the folder with the notes holds something that was not delivered.
        assertThat(sortie.finish(0, command).counts().cached()).isEqualTo(2);
        assertThat(sortie.finish(0, command).counts().cached()).isEqualTo(3);
        sortie.write("cases/a/log", "edited");
        assertThat(sortie.finish(0, command).counts().cached()).isEqualTo(2);
        assertThat(file("cases/a/log")).hasContent("a");

        sortie.finish(0, "--folders", "cases/*", "--matrix", "n=1,2", "--output", "other", "--", "cp in other");
        assertThat(file("out/main/6/other")).hasContent("c d");
        assertThat(file("cases/a/other")).doesNotExist();
    }

    @Test
    void roundsListedTasksAndEarlierRunsPassFilesOn() {
        sortie.write("state", "seed\n");
        sortie.write("own/x", "x");
        sortie.experiment("""
                name: chain
                steps:
                  loop:
                    repeat: 3
                    inputs: {state: "previous:state"}
                    run: echo $round >> state
                    outputs: [state]
                  here: {workspace: in-place, run: echo here > made, outputs: [made]}
                  listed:
                    outputs: [o]
                    tasks:
                      - {name: second, inputs: {a: "first:o", b: "here:made"}, folder: own, run: cat x a b > o}
                      - {name: first, inputs: {s: "loop.3:state"}, run: tr -d '\\n' < s > o}
                """);
        sortie.finish(0);
        assertThat(file("own/o")).hasContent("xseed123here");
        assertThat(sortie.run("run", "--input", "old=run://chain/loop.2/state", "--", "cat", "old")
                        .ok()
                        .out())
                .isEqualTo("seed\n1\n2\n");
    }

    @Test
    void aFolderThatCantTakeItsOutputHoldsNoOtherUp() throws IOException {
        IntStream.rangeClosed(1, 300).forEach(i -> sortie.write("cases/" + i + "/in", "case " + i));
        RunId run = sortie.submit(
                "--folders", "cases/*", "--output", "sub/o", "--", gate("go") + "; mkdir sub; cp in sub/o");
        List<Path> inTheWay = List.of(sortie.write("cases/7/sub", ""), sortie.write("cases/200/sub", ""));
        sortie.open("go");
        until(() -> sortie.counts(run).succeeded() == 300);
        until(() -> sortie.run("show").out().contains("the outputs of 2 tasks"));
        until(() -> sortie.run("show").out().contains("cases/7/sub: a file is in the way"));
        for (Path file : inTheWay) {
            Files.delete(file);
        }
        until(() -> sortie.run("wait").code() == 0);
        IntStream.rangeClosed(1, 300)
                .forEach(i -> assertThat(file("cases/" + i + "/sub/o")).hasContent("case " + i));
    }

    @Test
    void undeliveredOutputsAreCountedKeptAndDeliveredAfterARestart() throws IOException {
        Path inTheWay = sortie.write("out", "a file where the results folder should be");
        RunView run = sortie.finish(1, "--output", "o", "--", "echo precious > o");
        assertThat(run.undelivered()).isOne();
        assertThat(sortie.run("rm", "last").exits(2).err()).contains("not been delivered");
        assertThat(sortie.run("gc", "--older-than", "0s").ok().out())
                .contains("Kept for their undelivered outputs: " + run.id());
        sortie.killServer();
        Files.delete(inTheWay);
        sortie.run("wait").ok();
        assertThat(file("out/main/o")).hasContent("precious");
    }

    @Test
    void gcFreesWhatOnlyRemovedRunsNeeded() throws IOException {
        String[] command = {"--cache", "--output", "o", "--", "head -c 1000000 /dev/urandom > o"};
        RunId first = sortie.finish(0, command).id();
        RunId second = sortie.finish(0, command).id();
        sortie.run("rm", first.text()).ok();
        assertThat(sortie.run("gc", "--json").ok().json().get("bytes").asLong()).isLessThan(1_000_000);
        sortie.run("pull", "--zip").ok();
        try (var zip = new ZipFile(file(second + ".zip").toFile())) {
            assertThat(zip.getInputStream(zip.getEntry(second + "/main/o")).readAllBytes())
                    .isEqualTo(Files.readAllBytes(file("out/main/o")));
        }
        sortie.run("rm", second.text()).ok();
        assertThat(sortie.run("gc", "--json").ok().json().get("bytes").asLong()).isGreaterThan(1_000_000);
        assertThat(sortie.home.resolve("runs/" + second)).doesNotExist();
    }

    @Test
    void aStoreOverItsLimitPausesWorkUntilThereIsRoom() {
        RunId run = sortie.submit("--matrix", "i=1..3", "--cpus", "2", "--", gate("go"));
        until(() -> sortie.counts(run).running() == 1);
        sortie.configure(Harness.CONFIG + "store: {limit: 1B}");
        assertThat(sortie.run("run", "--", "true").exits(3).err()).contains("over its limit");
        sortie.open("go");
        until(() -> sortie.counts(run).succeeded() == 1);
        assertThat(sortie.run("why", run.text(), "main.2").ok().out()).contains("can't start", "over its limit");
        sortie.configure(Harness.CONFIG);
        sortie.run("wait", run.text()).ok();
    }

    @Test
    void aToleratedFailureIsLeftOutOfWhatIsGathered() {
        sortie.experiment("""
                steps:
                  s: {matrix: {i: 1..4}, tolerate: 25%, run: echo $i > o; test $i != 2, outputs: [o]}
                  all: {inputs: {in: "s:o"}, run: cat in/*/o > seen, outputs: [seen]}
                """);
        assertThat(sortie.finish(0).counts().failed()).isOne();
        assertThat(file("out/all/seen")).hasContent("1\n3\n4");
    }
}
