package dev.sortie.e2e.runs;

import static dev.sortie.kit.Harness.gate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When earlier results are reused, and that those are the right ones. */
class CacheIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    private static Path file(String path) {
        return sortie.folder.resolve(path);
    }

    private static List<String> results(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> Harness.unchecked(() -> Files.readString(file("out/main/" + i + "/o"))))
                .toList();
    }

    @Test
    void nothingIsReusedUnlessAskedAndOneLineSaysWhatCouldBe() throws IOException {
        Path data = Files.writeString(sortie.shared.resolve("data"), "old");
        sortie.experiment("name: asked\nsteps: {main: {matrix: {i: 1..2}, run: 'cp $SHARED/data o', outputs: o}}");
        assertThat(sortie.run("run", "--out", "out").ok().err()).doesNotContain("unchanged");
        Files.writeString(data, "new");
        assertThat(sortie.run("run", "--out", "out").ok().err())
                .containsOnlyOnce("2 tasks look unchanged since an earlier run; --cache");
        assertThat(results(2)).containsOnly("new");
        assertThat(sortie.run("why").ok().out()).contains("neither --cache nor 'cache: true' asked for reuse");
        assertThat(sortie.run("clone").ok().out()).contains("2 succeeded");

        Files.writeString(data, "newest");
        assertThat(sortie.finish(0, "--cache").counts().cached()).isEqualTo(2);
        assertThat(results(2)).containsOnly("new");
        assertThat(file("out/results.csv")).content().contains("main.1,cached,");
        assertThat(sortie.run("results").ok().out()).contains("cached").doesNotContain("succeeded");
        assertThat(sortie.run("clone").ok().out())
                .as("the option is not inherited")
                .contains("2 succeeded");
        assertThat(sortie.run("clone", "--cache").ok().out()).contains("2 cached");
        assertThat(sortie.run("run", "--cache", "--no-cache").exits(2).err()).contains("choose");

        sortie.experiment(
                "name: asked\nsteps: {main: {cache: false, matrix: {i: 1..2}, run: 'cp $SHARED/data o', outputs: o}}");
        assertThat(sortie.finish(0, "--cache").counts().cached()).isZero();
    }

    @Test
    void theKeyHoldsTheTasksVariablesButNotThoseOfTheTerminal() {
        String[] command = {"--cache", "--output", "o", "--", "echo $LR > o"};
        sortie.environment.putAll(Map.of("LR", "0.1", "TMUX_PANE", "%1"));
        sortie.finish(0, command);
        sortie.environment.put("LR", "0.5");
        sortie.finish(0, command);
        assertThat(file("out/main/o")).hasContent("0.5");
        assertThat(sortie.run("why").ok().out()).contains("the variables that it inherits (LR) changed");
        sortie.environment.putAll(Map.of("LR", "0.1", "TMUX_PANE", "%2", "SSH_TTY", "/dev/pts/9"));
        assertThat(sortie.finish(0, command).counts().cached()).isOne();
        assertThat(file("out/main/o")).hasContent("0.1");
    }

    /** The two forms in which pip and uv make an install editable: a path file, and a finder that names the package's folder. */
    @Test
    void searchPathsAndEditableInstallsLeadIntoTheSnapshot() throws IOException {
        List<String> modules = List.of("src/by_path/__init__.py", "lib/by_variable.py", "flat/by_finder/__init__.py");
        modules.forEach(it -> sortie.write(it, "value = 'submitted'\n"));
        sortie.write("src/by_path/built.py", "value = 'ignored by git'\n");
        sortie.write(".gitignore", "built.py\n.venv\n");
        Disk.setMode(sortie.write("bin/tool", "#!/bin/sh\necho submitted\n"), 0755);
        Path packages = Path.of(Harness.system(
                "cd " + sortie.folder + "; python3 -m venv --without-pip .venv; echo $PWD/.venv/lib/*/site-packages"));
        Files.writeString(packages.resolve("project.pth"), file("src") + "\nimport finder\n");
        Files.writeString(packages.resolve("finder.py"), """
                import importlib.util, sys
                class Finder:
                    @staticmethod
                    def find_spec(name, path=None, target=None):
                        return importlib.util.spec_from_file_location(name, "%s") if name == "by_finder" else None
                sys.meta_path.append(Finder)
                """.formatted(file(modules.get(2))));
        sortie.environment.putAll(Map.of(
                "PATH",
                file("bin") + ":" + System.getenv("PATH"),
                "PYTHONPATH",
                file("lib").toString()));
        sortie.experiment("""
                steps:
                  first: {run: '%s'}
                  s:
                    after: first
                    setup: source %s/.venv/bin/activate
                    run: |
                      tool
                      python -c 'import by_path.built, by_variable, by_finder; print(by_path.value, by_variable.value, by_finder.value, by_path.built.value)'
                """.formatted(gate("go"), sortie.folder));
        sortie.submit();
        modules.forEach(it -> sortie.write(it, "value = 'edited since'\n"));
        sortie.write("bin/tool", "#!/bin/sh\necho edited since\n");
        sortie.open("go");
        sortie.run("wait").ok();
        assertThat(sortie.run("logs", "last", "s").ok().out())
                .isEqualTo("submitted\nsubmitted submitted submitted ignored by git\n");
    }
}
