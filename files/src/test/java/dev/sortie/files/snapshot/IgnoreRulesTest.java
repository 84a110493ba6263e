package dev.sortie.files.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Walker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IgnoreRulesTest {
    private static final String FILES = """
            printf '*.bin\\ndata/\\n' >.gitignore; mkdir -p data/deep data/other data-2
            touch code forced.bin loose.bin data/big data/deep/small data/deep/big data/other/big data-2/x
            git add .; git add -f forced.bin data/deep/small
            """;

    @TempDir
    Path folder;

    @Test
    void whatGitTracksIsTakenAndTheRestOfItsFolderIsNot() throws Exception {
        shell("git init -q; " + FILES);
        assertThat(taken("")).containsExactly(".gitignore", "code", "data/deep/small", "data-2/x", "forced.bin");
        assertThat(IgnoreRules.fileThatIgnores(folder, "data/deep/small")).isEmpty();
        assertThat(IgnoreRules.fileThatIgnores(folder, "data/deep/big")).contains(folder.resolve(".gitignore"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "git init -q",
                "git init -q --object-format=sha256",
                "git init -q; git config index.version 4",
                "git init -q; git config core.splitIndex true; git config splitIndex.maxPercentChange 100"
            })
    void agreesWithGitOnEveryFormOfIndex(String init) throws Exception {
        shell(init + "; " + FILES + """
                touch data/{100..399}.bin "data/$(printf 'long%.0s' {1..50})"; git add -f data/*.bin data/long*
                git commit -qm first
                if git config core.splitIndex >/dev/null; then git update-index --split-index; fi
                git rm -q --cached data/{120..330}.bin forced.bin
                echo changed >data/399.bin; git add -u
                touch later.bin; git add -fN later.bin
                """);
        assertThat(taken(""))
                .contains("later.bin", "data/399.bin")
                .containsExactlyInAnyOrderElementsOf(
                        shell("git ls-files -co --exclude-standard").lines().toList());
    }

    @Test
    void sortieignoreWinsEvenFromFurtherAway() throws Exception {
        shell("git init -q; " + FILES + """
                printf 'forced.bin\\nsmall\\nx\\n.*ignore\\n' >.sortieignore; echo x >data-2/.gitignore
                """);
        assertThat(taken("")).containsExactly("code");
    }

    @Test
    void worktreesSubmodulesAndSubfoldersAreAnsweredByTheirOwnIndex() throws Exception {
        shell("""
                git init -q lib; (cd lib; touch in.bin; git add .; git commit -qm lib)
                git init -q main; cd main; printf '*.bin\\nvendor/\\n' >.gitignore; mkdir sub; touch sub/a.bin sub/b.bin
                git add -f sub/a.bin; git -c protocol.file.allow=always submodule -q add -f ../lib vendor/lib
                git commit -qm main; touch vendor/lib/loose.bin; git clone -q ../lib vendor/clone
                git worktree add -q ../linked; cd ../linked; echo '*.bin' >.gitignore; touch c.bin d.bin; git add -f c.bin
                """);
        assertThat(taken("main")).containsExactly(".gitignore", ".gitmodules", "sub/a.bin", "vendor/lib/in.bin");
        assertThat(taken("main/sub")).containsExactly("a.bin");
        assertThat(taken("linked")).contains("c.bin", "sub/a.bin").doesNotContain("d.bin");
    }

    @Test
    void aCopyWithoutItsRepositoryTracksNothing() throws Exception {
        shell("echo 'gitdir: gone' >.git; echo '*.bin' >.gitignore; touch a.bin");
        assertThat(taken("")).containsExactly(".gitignore");
    }

    @Test
    void aDamagedIndexIsReportedOnlyIfItsAnswerIsNeeded() throws Exception {
        shell("git init -q; touch a.bin; git add .; head -c 40 .git/index >.git/cut; mv .git/cut .git/index");
        assertThat(taken("")).containsExactly("a.bin");
        shell("echo '*.bin' >.gitignore");
        assertThatThrownBy(() -> taken("")).hasMessageContaining("index is damaged");
    }

    private List<String> taken(String subfolder) throws IOException {
        Path root = folder.resolve(subfolder);
        var rules = new IgnoreRules(root);
        var paths = new ArrayList<String>();
        Walker.walk(
                Walker.find(root, "", false).orElseThrow(),
                false,
                it -> !it.file().endsWith(".git") && !rules.ignores(it),
                it -> paths.add(it.path()));
        return paths;
    }

    private String shell(String script) throws IOException, InterruptedException {
        var builder = new ProcessBuilder("bash", "-ec", script)
                .directory(folder.toFile())
                .redirectErrorStream(true);
        builder.environment().keySet().removeIf(it -> it.startsWith("GIT_"));
        builder.environment().put("GIT_CONFIG_GLOBAL", "/dev/null");
        for (String role : List.of("AUTHOR", "COMMITTER")) {
            builder.environment().put("GIT_" + role + "_NAME", "a");
            builder.environment().put("GIT_" + role + "_EMAIL", "a@example.org");
        }
        Process process = builder.start();
        String said = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(said).isZero();
        return said;
    }
}
