package dev.sortie.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.RunId;
import dev.sortie.spec.ExperimentReader;
import dev.sortie.spec.RunOptions;
import dev.sortie.spec.config.ConfigReader;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs the manual's examples. Those that name a host, an image or an address of the reader's are only read. */
class ManualIT {
    @RegisterExtension
    static final Sortie sortie = new Sortie();

    private static List<String> blocks(String page, String language) {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(Sortie.unchecked(() -> Files.readString(Sortie.ROOT.resolve(page))))
                .results()
                .map(it -> it.group(1))
                .toList();
    }

    private static void shell(String script) {
        sortie.start(List.of("bash", "-ec", "sortie() { \"$0\" \"$@\"; }\n" + script))
                .done()
                .ok();
    }

    /** The reader's own programs, which leave what the examples declare. */
    private static void standIns() {
        String script =
                "#!/bin/sh\ntouch digits.csv data.csv model.bin final.xyz log.lammps; echo '{\"loss\": 0.25}' > $SORTIE_METRICS\n";
        for (String program : List.of("bin/python3", "bin/lmp", "bin/convert", "warm/md", "cool/md")) {
            assertThat(sortie.write(program, script).toFile().setExecutable(true))
                    .isTrue();
        }
        sortie.environment.put("PATH", sortie.folder + "/bin:" + System.getenv("PATH"));
    }

    @Test
    void theFirstScreenOfTheReadme() {
        sortie.environment.put("BROWSER", "true");
        shell("mkdir examples; cp -R \"${0%/*}/examples/digits\" examples; ln -s \"$0\" .\n"
                + blocks("README.md", "sh").get(0).replaceAll("(?m)^mvn .*", ""));
        assertThat(sortie.api().run("digits").counts().succeeded()).isEqualTo(14);
    }

    @Test
    void experimentsAndOneLineRuns() {
        standIns();
        var experiments = new ArrayList<>(blocks("docs/experiments.md", "yaml"));
        experiments.add(blocks("README.md", "yaml").get(0));
        for (String experiment : experiments) {
            sortie.experiment(experiment);
            assertThat(sortie.finish(0).counts().succeeded()).isGreaterThan(1);
        }
        sortie.write("cases/a/in.melt", "");
        sortie.write("jobs.csv", "image\na.png\n");
        shell(blocks("docs/commands.md", "sh").get(0));
        assertThat(sortie.folder.resolve("cases/a/log.lammps")).exists();
    }

    @Test
    void theJavaProgram() {
        standIns();
        sortie.write(
                "Sweep.java",
                "import dev.sortie.client.flow.*; import java.nio.file.Path; class Sweep { public static void main(String[] a) {"
                        + blocks("docs/api.md", "java").get(0) + "}}");
        shell("sortie server start; test $(java -cp \"$(sortie --classpath)\" Sweep.java) = 0.25");
    }

    @Test
    void everyOtherExperimentAndConfigIsAccepted() throws IOException {
        sortie.copyExample("dockex");
        standIns();
        sortie.write("env/Dockerfile", "");
        var options = RunOptions.plain(new RunId("run-aaaaaa"), Instant.EPOCH, null);
        List<String> all = Stream.concat(
                        Stream.of("README.md"),
                        Disk.list(Sortie.ROOT.resolve("docs")).stream().map(it -> "docs/" + it.getFileName()))
                .filter(it -> it.endsWith(".md"))
                .flatMap(it -> blocks(it, "yaml").stream())
                .toList();
        assertThat(all).hasSizeGreaterThan(15).allSatisfy(block -> {
            if (block.matches("(?ms).*^steps:.*")) {
                ExperimentReader.read(sortie.write("sortie.yaml", block), options);
            } else {
                // Secrets and folders are the reader's own.
                sortie.write(
                        "config.yaml",
                        block.replaceAll("\\{(env|file): [^}]*}", "secret")
                                .replace("/etc/nmt-wizard/configurations", "bin"));
                ConfigReader.read(new Home(sortie.folder));
            }
        });
    }
}
