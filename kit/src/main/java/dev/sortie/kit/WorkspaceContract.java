package dev.sortie.kit;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.api.DiskUse;
import dev.sortie.model.api.RunView;
import dev.sortie.model.state.RunState;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What must hold of the workspaces on a node's own disk: each task starts from the same files, and none of its work is lost. */
public abstract class WorkspaceContract extends TaskContract {
    private final Harness sortie;
    private final String pool;

    public WorkspaceContract(Harness sortie, String pool) {
        super(sortie, pool);
        this.sortie = sortie;
        this.pool = pool;
    }

    @Test
    void noTaskSeesWhatAnEarlierOneDidToItsWorkspace() throws IOException {
        writeRepository();
        sortie.write(".sortieignore", "big\n");
        Files.write(sortie.folder.resolve("big"), new byte[5 << 20]);
        List<String> acts = List.of(
                "echo more >> src/a/f0",
                "cp -p src/a/f4 ref; echo FILE 4 > src/a/f4; touch -r ref src/a/f4",
                "rm src/b/f1",
                "rm -r src/c",
                "mkdir -p src/a/__pycache__ new/deep; touch src/a/__pycache__/x new/deep/y .hidden; chmod 500 new",
                "chmod 700 src/a/f8",
                "chmod 700 src/d",
                "mv src/a/f0 src/b/f0",
                "mv src/a t; mv src/b src/a; mv t src/b",
                "mkdir moved; mv src/c moved",
                "rm src/a/f0; mkdir src/a/f0",
                "ln -s notes link; ln src/b/f1 hard",
                "touch \"$(printf 'two\\nlines')\"",
                "printf x | dd of=data/big bs=1 seek=999 conv=notrunc",
                "rm -r data",
                "true");
        sortie.write(
                "acts.jsonl",
                acts.stream().map(it -> Json.write(Map.of("act", it))).collect(Collectors.joining("\n")));
        experiment("""
                s:
                  rows: acts.jsonl
                  resources: {cpus: 2}
                  inputs: {data/big: big, own/notes: notes}
                  outputs: [seen]
                  run: |
                    seen=$(find . -exec ls -ld {} + | awk '{print $NF, substr($1, 1, 10)}' | sort; find . -type f | sort | xargs md5sum)
                    eval "$act"
                    echo "$seen" > seen
                """);
        sortie.finish(0);
        String first = Files.readString(out("s/1/seen"));
        assertThat(first)
                .contains(
                        "./src/d/f79 -rw-r--r--",
                        "./data/big -rw-r--r--",
                        "5f363e0e58a95f06cbe9bbc662c5dfb6  ./data/big");
        for (int task = 2; task <= acts.size(); task++) {
            assertThat(out("s/" + task + "/seen"))
                    .as("after: " + acts.get(task - 2))
                    .content()
                    .isEqualTo(first);
        }
    }

    @Test
    void aTaskHasItsOwnLargeInputAndNothingOfTheLastTasks() {
        writeRepository();
        sortie.write(".sortieignore", "sets\n");
        for (String set : List.of("a", "b")) {
            IntStream.range(0, 70).forEach(it -> sortie.write("sets/" + set + "/only-" + set + "/" + it, set));
            sortie.write("sets/" + set + "/both", set);
        }
        experiment("""
                s:
                  matrix: {i: 1..2, set: [a, b]}
                  resources: {cpus: 2}
                  inputs: {src/data: "sets/${set}"}
                  run: echo $(cat src/data/both) $(ls src/data) $(find src -type f | wc -l) > seen
                """);
        sortie.finish(0);
        for (int task = 1; task <= 4; task++) {
            assertThat(out("s/" + task + "/seen"))
                    .hasContent(task % 2 == 1 ? "a both only-a 151" : "b both only-b 151");
        }
    }

    @Test
    void pastTheRunsLimitItSaysWhatStayedWhere() throws IOException {
        sortie.configure(Files.readString(sortie.home.resolve("config.yaml")) + "\nstore: {changes_per_run: 150KB}\n");
        experiment("""
                first: {run: 'head -c 100000 /dev/zero > big'}
                second: {after: first, run: 'head -c 100000 /dev/zero > big; echo note > small'}
                """);
        RunView run = sortie.finish(0);
        assertThat(paths(run.id(), "first")).containsExactly("big");
        assertThat(paths(run.id(), "second")).containsExactly("small");
        assertThat(run.warnings().get(0))
                .matches(
                        "second.1 wrote 1 file \\(97.7 KB\\) beyond what is collected, kept on \\S+ in /\\S+ until .*");
        String folder = run.warnings().get(0).replaceAll(".* in (/\\S+) until .*", "$1");
        assertThat(sortie.run("why", run.id().text(), "second").ok().out()).contains(folder);
        assertThat(sortie.finish(0, "--pool", pool, "--", "test -s " + folder + "/big")
                        .state())
                .isEqualTo(RunState.SUCCEEDED);
    }

    @Test
    void diskUseShowsALiveWorkspaceAndAReadOnlyCopy() {
        sortie.write(".sortieignore", "corpus\n");
        sortie.write("corpus", "x".repeat(300_000));
        experiment("""
                s:
                  inputs: {corpus: {source: corpus, read_only: true}}
                  run: cat corpus corpus > twice; echo written >> "$SHARED/ledger"; sleep 600
                """);
        RunId run = sortie.submit();
        until(() -> sortie.lines("ledger").size() == 1);
        DiskUse use = Json.read(sortie.run("du", "--json").ok().out(), DiskUse.class);
        DiskUse.RunDisk own = use.runs().stream()
                .filter(it -> it.id().equals(run))
                .findFirst()
                .orElseThrow();
        assertThat(own.stored()).isBetween(300_000L, 310_000L);
        assertThat(own.workspaces()).hasSize(1);
        assertThat(own.total() - own.stored()).isGreaterThanOrEqualTo(600_000);
        assertThat(use.nodes()).anySatisfy(node -> {
            assertThat(own.workspaces()).containsKey(node.name());
            assertThat(node.workspaces()).isGreaterThanOrEqualTo(600_000);
            assertThat(node.readOnly()).isGreaterThanOrEqualTo(300_000);
            assertThat(node.free()).isPositive();
        });
        sortie.run("cancel", run.text()).ok();
    }

    @Test
    void aReadOnlyInputIsALinkToOneCopyWhichIsMendedIfItIsWrittenTo() {
        sortie.write(".sortieignore", "corpus.txt\n");
        sortie.write("corpus.txt", "words\n");
        experiment("""
                make: {matrix: {i: 1..2}, outputs: [part], run: 'echo "$i" > part'}
                read:
                  matrix: {i: 1..2}
                  inputs: {data/corpus.txt: {source: corpus.txt, read_only: true}, parts: {source: "make:part", read_only: true}}
                  run: |
                    test -L data/corpus.txt && test -L parts
                    cat data/corpus.txt parts/2/part parts/2/params.json > seen
                    readlink data/corpus.txt >> "$SHARED/copies"; ls -lL data/corpus.txt | cut -c1-10 >> "$SHARED/modes"
                """);
        RunId run = sortie.finish(0).id();
        assertThat(paths(run, "read.1")).containsExactly("seen");
        assertThat(out("read/2/seen")).content().startsWith("words\n2\n{").contains("\"i\"");
        assertThat(sortie.lines("modes")).containsExactly("-r--r--r--", "-r--r--r--");
        assertThat(Set.copyOf(sortie.lines("copies")))
                .singleElement()
                .asString()
                .endsWith("/corpus.txt");

        String copy = sortie.lines("copies").get(0);
        sortie.finish(
                0,
                "--pool",
                pool,
                "--",
                "sleep 1; chmod u+w " + copy + " $(dirname " + copy + "); echo WORDS > " + copy + "; touch " + copy
                        + ".added");
        sortie.finish(0);
        assertThat(out("read/1/seen")).content().startsWith("words\n");
        sortie.finish(0, "--pool", pool, "--", "test ! -e " + copy + ".added");
    }
}
