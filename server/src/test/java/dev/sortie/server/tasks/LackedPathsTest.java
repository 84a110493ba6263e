package dev.sortie.server.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.RunId;
import dev.sortie.model.api.FailureGroup;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LackedPathsTest {
    private static final String NO_DATA = "cat: data/a.csv: No such file or directory";

    @RegisterExtension
    static final TestServer server = new TestServer();

    @BeforeEach
    void writeFiles() {
        server.write(".gitignore", "data/\n");
        server.write("data/a.csv", "1");
        server.write("src/train.py", "");
    }

    @Test
    void commonComplaintsAreUnderstood() throws IOException {
        RunId run = failed("");
        for (String line : List.of(
                NO_DATA,
                "FileNotFoundError: [Errno 2] No such file or directory: './data/a.csv'",
                "FileNotFoundError: data/a.csv not found.",
                "ls: cannot access 'data/a.csv': No such file or directory",
                "java.nio.file.NoSuchFileException: /workspace/data/a.csv",
                "Error: can't open /scratch/" + run + "/s.1/data/a.csv")) {
            assertThat(lacked(run, line).paths()).as(line).containsSubsequence("data", "data/a.csv");
        }
        assertThat(lacked(run, "ModuleNotFoundError: No module named 'src.built'"))
                .isEqualTo(new FailureGroup.Lacked(List.of("src/built.py", "src/built"), true));
    }

    @Test
    void otherFailuresAndPathsElsewhereAreNotBlamedOnTheSnapshot() throws IOException {
        RunId run = failed("");
        for (String line : List.of(
                "ValueError: 'data/a.csv' has no column y",
                "bash: line 1: data: command not found",
                "OSError: could not read 'src/train.py'",
                "No such file or directory: '/mnt/data/a.csv'",
                "No such file or directory: '../data/a.csv'")) {
            assertThat(lacked(run, line)).as(line).isNull();
        }
    }

    @Test
    void anInputOrATaskInPlaceLacksNothing() throws IOException {
        for (String keys : List.of("inputs: [data]", "inputs: {data: src}", "workspace: in-place")) {
            assertThat(lacked(failed(keys), "No such file: 'data/a.csv'"))
                    .as(keys)
                    .isNull();
        }
    }

    @Test
    void aStepThatListsItsFilesIsToldApart() throws IOException {
        assertThat(lacked(failed("files: [src]"), NO_DATA).defaultFiles()).isFalse();
    }

    private static RunId failed(String keys) {
        return server.experiment("steps:\n  s:\n    run: fail\n    " + keys)
                .run()
                .id();
    }

    private static FailureGroup.Lacked lacked(RunId run, String logLine) throws IOException {
        Files.writeString(server.nodes.started(run).get(0).log(), "starting\n" + logLine + "\n");
        return server.api().failures(run).get(0).lacked();
    }
}
