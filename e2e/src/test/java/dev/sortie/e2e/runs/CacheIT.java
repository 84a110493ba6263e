package dev.sortie.e2e.runs;

import static dev.sortie.kit.Sortie.gate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Sortie;
import dev.sortie.model.RunId;
import dev.sortie.model.api.RunView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When earlier results are reused, and that those are the right ones. */
class CacheIT {
    @RegisterExtension
    static final Sortie sortie = new Sortie();

    private static Path file(String path) {
        return sortie.folder.resolve(path);
    }

    private static List<String> results(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(i -> Sortie.unchecked(() -> Files.readString(file("out/main/" + i + "/o"))))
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

    @Test
    void replicatesKeepTheirOwnResults() {
        String[] command = {"--cache", "--rows", "rows.csv", "--output", "o", "--", "echo $T $SORTIE_ATTEMPT > o"};
        sortie.write("rows.csv", "T\n300\n300\n300\n");
        sortie.finish(0, command);
        List<String> first = results(3);
        assertThat(first).doesNotHaveDuplicates();
        sortie.write("rows.csv", "T\n200\n300\n300\n300\n300\n");
        assertThat(sortie.finish(0, command).counts().cached()).isEqualTo(3);
        assertThat(results(5)).doesNotHaveDuplicates();
        assertThat(results(5).subList(1, 4)).isEqualTo(first);

        sortie.experiment("""
                defaults: {cache: true, outputs: o, files: [], run: echo $SORTIE_ATTEMPT > o}
                steps: {main: {matrix: {T: [300, 300]}}, twin: {matrix: {T: [300, 300]}}, next: {each: main}}
                """);
        Supplier<String> all = () -> Sortie.system("cd " + file("out") + "; cat */*/o");
        sortie.finish(0);
        String before = all.get();
        assertThat(sortie.finish(0).counts().cached()).isEqualTo(6);
        assertThat(all.get()).isEqualTo(before);
        assertThat(before.lines()).hasSize(6).doesNotHaveDuplicates();
    }

    /** The two forms in which pip and uv make an install editable: a path file, and a finder that names the package's folder. */
    @Test
    void searchPathsAndEditableInstallsLeadIntoTheSnapshot() throws IOException {
        List<String> modules = List.of("src/by_path/__init__.py", "lib/by_variable.py", "flat/by_finder/__init__.py");
        modules.forEach(it -> sortie.write(it, "value = 'submitted'\n"));
        sortie.write("src/by_path/built.py", "value = 'ignored by git'\n");
        sortie.write(".gitignore", "built.py\n.venv\n");
        Disk.setMode(sortie.write("bin/tool", "#!/bin/sh\necho submitted\n"), 0755);
        Path packages = Path.of(Sortie.system(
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

    @Test
    void theCacheGoesByContentAndSaysWhatChanged() throws IOException {
        sortie.write("lib.sh", "echo one");
        sortie.experiment(
                "defaults: {cache: true}\nsteps: {s: {matrix: {n: [1, 2]}, run: sh lib.sh > o, outputs: o}, t: {each: s, files: [], inputs: ['s:o'], run: cp o p, outputs: p}}");
        RunId first = sortie.finish(0).id();
        Files.setLastModifiedTime(file("lib.sh"), FileTime.fromMillis(0));
        assertThat(sortie.run("run", "--dry-run", "--set", "n=0,1,2").ok().out())
                .contains("6 tasks, 4 cached", "1 CPU", "run: depends on what s.1 produces");
        RunView more = sortie.finish(0, "--set", "n=0,1,2");
        assertThat(more.counts().cached()).isEqualTo(4);

        sortie.write("lib.sh", "echo one # the same output");
        String changed = "the files (lib.sh) changed since " + first;
        assertThat(sortie.run("run", "--dry-run").ok().out()).contains(changed);
        assertThat(sortie.finish(0).steps())
                .extracting(it -> it.counts().cached())
                .containsExactly(0, 2);
        assertThat(sortie.run("why", "last", "s.2").ok().out()).contains(changed);
        assertThat(sortie.finish(0, "--no-cache").counts().cached()).isZero();
    }

    @Test
    void aSettingThatLeavesItsDefaultIsAMiss() {
        String step = "steps: {s: {cache: true, files: [], run: touch o, outputs: o%s}}";
        sortie.experiment(step.formatted(""));
        RunId first = sortie.finish(0).id();
        Map.of(
                        "setup: 'true'", "the setup",
                        "check: 'true'", "the check or the accepted exit codes",
                        "ok_exit: any", "the check or the accepted exit codes",
                        "env: {A: b}", "'env'",
                        "symlinks: keep", "'symlinks'")
                .forEach((setting, name) -> {
                    sortie.experiment(step.formatted(", " + setting));
                    assertThat(sortie.run("run", "--dry-run").ok().out()).contains(name + " changed since " + first);
                });
    }
}
