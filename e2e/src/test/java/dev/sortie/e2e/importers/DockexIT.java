package dev.sortie.e2e.importers;

import static dev.sortie.kit.Harness.lab;
import static dev.sortie.kit.Harness.testbed;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.client.flow.Experiment;
import dev.sortie.client.flow.Submitted;
import dev.sortie.client.flow.Task;
import dev.sortie.files.Home;
import dev.sortie.kit.Harness;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Trials;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Dockex modules on two SSH hosts, each with a real Docker engine of its own. */
@Tag("testbed")
class DockexIT {
    @RegisterExtension
    static final Harness sortie = new Harness(() -> lab("tb-docker, tb-docker2", "cpus: 1")).holding("tb-docker");

    @BeforeAll
    static void nameTheBaseImage() {
        Stream.of("tb-docker", "tb-docker2")
                .forEach(it -> Harness.on(it, "docker tag " + testbed("TESTBED_IMAGE") + " busybox:1.37"));
    }

    @Test
    void anExperimentInYamlAndInJavaGivesTheSameTrials() throws IOException {
        sortie.copyExample("dockex");
        RunId run = sortie.finish(0, "--pool", "lab").id();

        Trials trials = sortie.api().trials(run);
        assertThat(trials.rows()).hasSize(3).allSatisfy(row -> {
            assertThat(row.get("features.scale").text()).isEqualTo("{\"x\":1,\"y\":0.5}");
            assertThat(row.get("score.accuracy").number().orElseThrow()).isBetween(0.7, 1.0);
        });
        assertThat(sortie.run("results", "--json").ok().json().findValuesAsText("node"))
                .contains("tb-docker", "tb-docker2");
        assertThat(sortie.folder.resolve("out/score/2/scores/score_6_scores.json"))
                .content()
                .contains("accuracy");
        assertThat(sortie.folder.resolve("out/features")).doesNotExist();

        sortie.write("notes.md", "notes");
        sortie.run("pull", "--zip", "--out", "all.zip", "--with-code", "--with", "notes.md")
                .ok();
        try (var zip = new ZipFile(sortie.folder.resolve("all.zip").toFile())) {
            assertThat(zip.stream().map(it -> it.getName().replace(run + "/", "")))
                    .contains("results.csv", "planned.csv", "trials.csv", "notes.md", "load/points/load_0_points.txt")
                    .anyMatch(it -> it.endsWith("modules/load/Dockerfile"))
                    .noneMatch(it -> it.startsWith("features/"));
            assertThat(zip.getInputStream(zip.getEntry(run + "/trials.csv")))
                    .hasContent(sortie.run("results", "--trials", "--csv").ok().out());
        }

        var experiment = new Experiment("blobs", sortie.folder).pools("lab").set("defaults", Map.of("cache", false));
        Task load = experiment.add("load").module("modules/load").param("count", 200);
        Task features = experiment
                .add("features")
                .module("modules/features")
                .set("merge", "nested")
                .param("scale", Map.of("y", 0.5))
                .input("points", load.output("points"));
        for (String kind : List.of("centroid", "neighbour", "threshold")) {
            Task classify = experiment
                    .add("classify")
                    .module("modules/classifiers/" + kind)
                    .input("train", features.output("train"))
                    .input("test", features.output("test"));
            if (kind.equals("threshold")) {
                classify.param("at", 0.8);
            }
            experiment.add("score").module("modules/score").input("predictions", classify.output("predictions"));
        }
        Submitted second = dev.sortie.client.flow.Sortie.connect(new Home(sortie.home))
                .submit(experiment)
                .await();

        assertThat(sortie.counts(second.id()).cached()).isZero();
        assertThat(second.trials()).isEqualTo(trials);
    }

    @Test
    void aModuleGetsItsJobFileArgumentsAndVolumes() throws IOException {
        sortie.write(
                "modules/probe/Dockerfile", "FROM busybox:1.37\nCOPY probe.sh /\nENTRYPOINT [\"sh\", \"/probe.sh\"]\n");
        sortie.write("probe.sh", """
                echo "$* $JSON_PATHNAME $(cat /host/mounted /tmp/dockex/data/inputs/table/a.csv)"
                cp "$1" /tmp/dockex/data/probe/probe_0_job.json; exit 7
                """);
        sortie.write("a.csv", "1,2");
        Files.writeString(sortie.shared.resolve("mounted"), "here ");
        sortie.write("modules/probe/probe.json", """
                {"params": {"rate": "DOCKEX_REQUIRED", "opt": {"a": 1, "b": 2}, "none": null},
                 "input_pathnames": {"table": "DOCKEX_REQUIRED", "warm": null},
                 "output_pathnames": {"job": "_job.json", "extra": ".bin"},
                 "command_args": "--flag 'two words'", "include_json_pathname_env_variable": true,
                 "volumes": {"%s": "/host"}}
                """.formatted(sortie.shared));
        String step =
                "pool: lab\nsteps:\n  s: {module: modules/probe, inputs: {table: a.csv}, params: {opt: {b: \"it's $x\"}}%s}";
        sortie.experiment(step.formatted(""));
        assertThat(sortie.run("run").exits(2).err()).contains("rate");
        assertThat(sortie.run("run", "--set", "rate=1e-3").exits(2).err()).contains(sortie.shared.toString(), "allow");

        sortie.configure(lab("tb-docker", "containers: {allow: ['" + sortie.shared + "']}"));
        assertThat(sortie.run("run", "--set", "rate=1e-3").exits(1).err()).contains("extra");
        sortie.experiment(step.formatted(", optional_outputs: [extra]"));
        sortie.finish(0, "--set", "rate=1e-3");

        assertThat(sortie.run("logs").ok().out())
                .isEqualTo("/tmp/dockex/json/probe_0.json --flag two words /tmp/dockex/json/probe_0.json here 1,2\n");
        JsonNode job = Json.read(Files.readString(sortie.folder.resolve("out/s/job/probe_0_job.json")), JsonNode.class);
        assertThat(job.get("params"))
                .isEqualTo(
                        Json.read("{\"rate\": 1e-3, \"opt\": {\"b\": \"it's $x\"}, \"none\": null}", JsonNode.class));
        assertThat(job.get("input_pathnames"))
                .hasToString("{\"table\":\"/tmp/dockex/data/inputs/table/a.csv\",\"warm\":null}");
        assertThat(job.at("/output_pathnames/extra").asText()).isEqualTo("/tmp/dockex/data/probe/probe_0.bin");
        assertThat(Stream.of("name", "job_num", "module_name", "path", "cpu_credits", "gpu_credits")
                        .map(it -> job.get(it).asText()))
                .containsExactly("probe_0", "0", "probe", "modules/probe", "1", "0");

        sortie.write("modules/probe/probe.json", "{\"output_pathnames\": {},\n\"pass_redis_address_arg\": true}");
        assertThat(sortie.run("run").exits(2).err()).contains("probe.json:2", "Redis");
    }
}
