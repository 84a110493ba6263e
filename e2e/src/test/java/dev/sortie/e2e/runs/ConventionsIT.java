package dev.sortie.e2e.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.kit.Harness;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.api.CloneRequest;
import dev.sortie.model.api.RunView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Projects, clones, code from elsewhere, and code that was written for MLSteam. */
class ConventionsIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void aCloneRepeatsTheSnapshotWithOtherValues() throws IOException {
        sortie.write("train.sh", "echo old $rate $seed > result");
        sortie.write("a.txt", "");
        sortie.experiment("""
                project: birds
                steps:
                  s:
                    params: {rate: 0.1, data: a, where: local}
                    matrix: {seed: 1..2}
                    pool: ${where}
                    inputs: {in: "${data}.txt"}
                    run: sh train.sh
                    outputs: [result]
                """);
        RunId first = sortie.finish(0).id();
        sortie.write("train.sh", "echo new > result");
        RunView clone = Json.read(
                sortie.run(
                                "clone",
                                first.text(),
                                "--cache",
                                "--set",
                                "seed=2,08",
                                "--out",
                                "again",
                                "--project",
                                "cats",
                                "--json")
                        .ok()
                        .out(),
                RunView.class);
        assertThat(clone.counts().cached()).isEqualTo(1);
        assertThat(sortie.folder.resolve("again/s/2/result")).hasContent("old 0.1 08");
        assertThat(sortie.run("ps", "--project", "birds").ok().out())
                .contains(first.text())
                .doesNotContain(clone.id().text());
        Map.of("data", "b.txt, which is not in the run's snapshot", "where", "a clone can't change it", "rat", "rate")
                .forEach((name, why) -> assertThatThrownBy(() -> sortie.api()
                                .cloneRun(
                                        first,
                                        new CloneRequest(
                                                new RunId("again-aaaaaa"),
                                                Map.of(name, "b"),
                                                List.of(),
                                                null,
                                                null,
                                                false,
                                                null,
                                                Map.of())))
                        .hasMessageContaining(why));
        assertThat(sortie.run("run", "--code", "run://" + first, "--", "cat train.sh")
                        .ok()
                        .out())
                .startsWith("echo old");
    }

    @Test
    void codeComesFromGitOrFromThePersistentFolder() throws IOException {
        Harness.system(
                "cd " + sortie.shared
                        + "; git init -q; echo from git > f; git add f; git -c user.name=t -c user.email=t@example.org commit -qm f");
        sortie.write("here", "");
        assertThat(sortie.run("run", "--code", "git+file://" + sortie.shared, "--", "ls; cat f")
                        .ok()
                        .out())
                .isEqualTo("f\nfrom git\n");
        Path own = Files.createDirectories(sortie.home.resolve("users/owner/project"));
        Files.writeString(own.resolve("g"), "kept");
        Files.createSymbolicLink(own.resolveSibling("away"), sortie.shared);
        assertThat(sortie.run("run", "--code", "persistent://local/project", "--", "cat *")
                        .ok()
                        .out())
                .isEqualTo("kept");
        assertThat(sortie.run("run", "--code", "persistent://local/away", "--", "true")
                        .exits(2)
                        .err())
                .contains("leads elsewhere");
    }

    @Test
    void anMlSteamJobRunsUnchangedAndAsItsImport() throws IOException {
        sortie.write("set/x", "data");
        sortie.run("data", "add", "bucket", "set").ok();
        sortie.write("train.py", """
                import json, os, sys, time
                params = json.load(open(os.path.join(os.environ["JOB_DIR"], "param.yml")))
                assert json.loads(open("mlsteam.yml").read().split(":", 1)[1]) == params
                assert params["resume"] is False
                with open(sys.argv[1], "w") as out:
                    out.write(" ".join([params["net"], open(sys.argv[2]).read(), sys.argv[3], sys.argv[4]]))
                with open(os.environ["METRICS_PATH"], "a") as out:
                    out.write("{}, {}\\n".format(time.time(), {"acc": 0.91}))
                print("Train step=%d loss=0.3" % params["epochs"])
                """);
        sortie.write("mlsteam.yml", """
                command: python3 train.py JOB_DIR/out "DATASET_DIR/x" 'id JOB_ID' MY_JOB_ID
                params: {epochs: 10, net: [small, large], resume: False}
                params_definition: {net: {options: [small, large]}}
                input: [{source: bucket, dest: /dataset}]
                """.replace("\n", "\r\n"));
        RunId run = sortie.finish(0).id();
        assertThat(sortie.folder.resolve("out/train/1/job_dir/out")).hasContent("small data id " + run + " MY_JOB_ID");
        assertThat(sortie.folder.resolve("out/results.csv"))
                .content()
                .contains("epochs,net,resume,metric.step,Train_loss,acc", "10,small,False,10,0.3,0.91");

        String imported = sortie.run("import", "mlsteam.yml").ok().out();
        assertThat(imported).contains("takes the first of its values");
        sortie.experiment(imported);
        assertThat(sortie.finish(0, "--set", "net=small,large").counts().succeeded())
                .isEqualTo(2);
        assertThat(sortie.folder.resolve("out/train/2/job_dir/out")).content().startsWith("large data");
    }
}
