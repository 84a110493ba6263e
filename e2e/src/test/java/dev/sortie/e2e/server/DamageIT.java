package dev.sortie.e2e.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DamageIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void aTaskFailsOnADamagedInputAndTheAdviceWorks() throws IOException {
        String text = "x".repeat(100_000);
        sortie.write("input", text);
        sortie.experiment("steps: {s: {run: 'head -c 1 input > first', outputs: first}}");
        RunId first = sortie.finish(0).id();
        assertThat(sortie.run("fsck").ok().out()).contains("nothing is lacking");
        damage(text);

        RunId failed = sortie.finish(1).id();
        assertThat(sortie.run("why", failed.text()).out()).contains("'input' is damaged in the file store");
        assertThat(sortie.run("fsck").exits(1).out())
                .contains("1 damaged or missing", "the run " + first + " lacks 1 file: input");
        assertThat(sortie.run("fsck", "--json").exits(1).json().get("incomplete"))
                .hasSize(2);

        sortie.finish(0);
        assertThat(sortie.folder.resolve("out/s/first")).hasContent("x");
        sortie.run("fsck").ok();
    }

    @Test
    void aDamagedDatasetFailsItsTaskUntilItIsAddedAgain() throws IOException {
        String text = "y".repeat(100_000);
        sortie.write("corpus/words", text);
        sortie.run("data", "add", "damaged", "corpus").ok();
        Path moved = Files.move(sortie.folder.resolve("corpus"), sortie.shared.resolve("corpus"));
        damage(text);
        RunId run = sortie.finish(1, "--dataset", "damaged", "--", "grep -q '^y' $DATASET_DIR/words")
                .id();
        assertThat(sortie.run("why", run.text()).out()).contains("'words' is damaged in the file store");

        sortie.run("data", "add", "damaged", moved.toString()).ok();
        sortie.run("retry", run.text()).ok();
        sortie.run("wait", run.text()).ok();
    }

    @Test
    void filesThatArePurgedFromANodesDatasetAreSentAgain() throws IOException {
        for (String name : List.of("kept", "-a b", "line\nbreak", "sub/deep/one")) {
            sortie.write("corpus/" + name, "1");
        }
        sortie.run("data", "add", "purged", "corpus").ok();
        sortie.experiment("""
                steps:
                  purge:
                    dataset: purged
                    run: |
                      cd -P "$DATASET_DIR" && ls -i kept > "$SHARED/before"
                      chmod -R u+w . && rm -r ./-a* line* sub && chmod a-w . kept && sleep 4
                  read:
                    after: purge
                    dataset: purged
                    run: |
                      cd -P "$DATASET_DIR" && ls -i kept > "$SHARED/after"
                      cat ./-a* line* sub/deep/one kept > "$SHARED/read"
                      find . -perm -200 > "$SHARED/writable"
                """);
        sortie.finish(0);
        assertThat(sortie.lines("read")).containsExactly("1111");
        assertThat(sortie.lines("after")).hasSize(1).isEqualTo(sortie.lines("before"));
        assertThat(sortie.shared.resolve("writable")).isEmptyFile();
    }

    private static void damage(String content) throws IOException {
        String hash = Hash.of(content.getBytes(UTF_8)).hex();
        Path file = sortie.home.resolve("store/" + hash.substring(0, 2) + "/" + hash);
        assertThat(file).exists();
        Disk.publish(file, 0400, "!" + content.substring(1));
    }
}
