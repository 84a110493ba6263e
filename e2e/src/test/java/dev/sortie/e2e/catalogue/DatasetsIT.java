package dev.sortie.e2e.catalogue;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.PATH;

import dev.sortie.e2e.support.Web;
import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DatasetsIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void aDatasetIsVersionedByContentLaidOutOnceAndKeptWhileInUse() throws IOException {
        sortie.write("corpus/a b/one", "first");
        String first = sortie.run("data", "add", "words", "corpus", "--json")
                .ok()
                .json()
                .at("/versions/0/version")
                .asText();
        sortie.write("corpus/a b/one", "second");
        sortie.run("data", "add", "words", "corpus").ok();
        assertThat(sortie.run("data", "add", "words", "corpus", "--json")
                        .ok()
                        .json()
                        .get("versions"))
                .hasSize(2);
        Disk.delete(sortie.folder.resolve("corpus"));
        assertThat(sortie.run("run", "--dataset", "wrods", "--", "true")
                        .exits(2)
                        .err())
                .contains("no dataset 'wrods'", "words");
        sortie.experiment("""
                steps:
                  s:
                    matrix: {i: 1..2}
                    dataset: words
                    inputs: {old: "data://words@%s"}
                    run: |
                      (cd "$DATASET_DIR" && ls -il "a b/one") >> "$SHARED/seen"; %s
                      cat "$DATASET_DIR/a b/one" "old/a b/one" > both
                    outputs: ["*"]
                """.formatted(first.substring(0, 6), gate("go")));
        RunId run = sortie.submit("--out", "out");
        until(() -> sortie.lines("seen").size() == 2);
        assertThat(Set.copyOf(sortie.lines("seen"))).singleElement().asString().contains("-r--r--r--");
        assertThat(sortie.run("data", "rm", "words").exits(2).err()).contains("is in use by " + run);
        sortie.api().gc(null);
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(Disk.list(sortie.folder.resolve("out/s/2")))
                .singleElement(PATH)
                .hasContent("secondfirst");

        sortie.api().remove(run, false);
        sortie.run("data", "rm", "words@" + first).ok();
        sortie.api().gc(null);
        assertThat(Disk.list(sortie.home.resolve("work/.datasets")))
                .filteredOn(Files::isDirectory)
                .hasSize(1);
        sortie.run("data", "get", "words").ok();
        assertThat(sortie.folder.resolve("words/a b/one")).hasContent("second");
        assertThat(sortie.run("data", "get", "words").exits(2).err()).contains("exists already");
    }

    @Test
    void aDatasetComesFromAnArchiveAtAnAddress() throws IOException {
        sortie.write("in/x", "fetched");
        Harness.system("cd " + sortie.folder + " && tar -czf in.tgz in");
        try (var web = new Web()) {
            web.files.put("/in.tgz", sortie.folder.resolve("in.tgz"));
            assertThat(sortie.run("data", "add", "web", web.url("/absent"))
                            .exits(1)
                            .out())
                    .contains("status 404");
            assertThat(sortie.run("data", "add", "web", web.url("/in.tgz"), "--extract")
                            .ok()
                            .out())
                    .contains("1 file, 7 B");
        }
        assertThat(sortie.run("run", "--dataset", "web", "--", "cat $DATASET_DIR/in/x")
                        .ok()
                        .out())
                .isEqualTo("fetched");
    }
}
