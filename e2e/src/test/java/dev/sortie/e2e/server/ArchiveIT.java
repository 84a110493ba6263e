package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.testbed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The archive that {@code mvn package} makes, unpacked by root and used by an ordinary user. */
@Tag("testbed")
class ArchiveIT {
    @TempDir
    static Path scratch;

    private static Path unpacked;

    @BeforeAll
    static void unpack() throws IOException {
        Disk.setMode(scratch, 0755);
        Disk.setMode(Files.createDirectory(scratch.resolve("cache")), 0777);
        unpacked = Files.createDirectory(scratch.resolve("any where"));
        Harness.system(
                "tar -xf " + Harness.ROOT + "/target/sortie-*.tar.gz --strip-components=1 -C '" + unpacked + "'");
    }

    private static String asUser(String javaHome, String script) throws IOException {
        Path home = Files.createTempDirectory(scratch, "user");
        String user = testbed("TESTBED_SSH_USER");
        return Harness.system("chown " + user + " " + home + "; cd " + home + "; /usr/sbin/runuser -u " + user
                + " -- env -i HOME=$PWD XDG_CACHE_HOME=" + scratch
                + "/cache SORTIE_HOME=$PWD/.sortie PATH=/usr/bin:/bin JAVA_HOME=" + javaHome
                + " bash -ec " + Shell.quote(script) + " '" + unpacked + "'");
    }

    @ParameterizedTest
    @ValueSource(ints = {17, 25})
    void runsTheDigitsExample(int version) throws IOException {
        String printed = asUser(version == 17 ? System.getProperty("java.home") : testbed("TESTBED_JAVA_25"), """
                "$JAVA_HOME/bin/java" -version
                ln -s "$0/sortie" .; trap './sortie server stop' EXIT
                ./sortie --version
                ./sortie run "$0/examples/digits/sortie.yaml" --out results
                head -1 results/results.csv; cat .sortie/server.log; find "$XDG_CACHE_HOME" -path "*$JAVA_HOME/*.jsa"
                """);

        assertThat(printed)
                .contains("version \"" + version, "sortie 0.", "test_accuracy", "cli.jsa", "server.jsa")
                .doesNotContain("WARN");
    }

    @Test
    void completesVerbsAndOptions() throws IOException {
        assertThat(asUser(System.getProperty("java.home"), """
                set +e; source <("$0/sortie" completion)
                words() { COMP_WORDS=(sortie "$@") COMP_CWORD=$# COMP_LINE="sortie $*"; _complete_sortie 2>/dev/null; echo "${COMPREPLY[*]}"; }
                words res; words model export --co
                """)).isEqualTo("results\n--code-only");
    }

    @Test
    void saysHowToLeaveOutWhatCannotBeRead() throws IOException {
        assertThat(asUser(System.getProperty("java.home"), """
                        mkdir -p work/folder; cd work; echo x >file; chmod 0 file folder
                        for name in folder file; do "$0/sortie" run --dry-run -- true || echo $name >>.sortieignore; done
                        trap '"$0/sortie" server stop' EXIT
                        "$0/sortie" run --dry-run -- true
                        """))
                .containsSubsequence(
                        "work/folder: permission denied",
                        ".sortieignore",
                        "work/file: permission denied",
                        ".sortieignore");
    }

    @Test
    void aWorkspaceWithRootsFilesIsNamedAndHoldsUpNoOtherCleaning() throws IOException {
        Harness.system(
                "cd " + scratch
                        + "; mkdir -m 777 open open/given open/too; for d in open/*; do mkdir $d/roots; touch $d/roots/file; done");
        assertThat(asUser(System.getProperty("java.home"), """
                        mkdir work; cd work; trap '"$0/sortie" server stop' EXIT
                        "$0/sortie" run --name b -- false || "$0/sortie" run --name a -- 'mv %s/open/given .; exit 1' || :
                        "$0/sortie" gc --older-than 0s || echo "left:" $(ls ../.sortie/work)
                        "$0/sortie" run --name c -- 'mv %1$s/open/too .; exit 1' || "$0/sortie" rm last || "$0/sortie" ps
                        """.formatted(scratch)))
                .containsPattern("the rest was freed, .*/given/roots/file: permission denied\nleft: a-\\w+\n")
                .containsPattern("c-\\w+ is removed, but .*/too/roots/file: permission denied\nNo runs yet");
    }

    @Test
    void theLauncherSaysWhatToInstall() throws IOException {
        assertThat(asUser("/nowhere", "! \"$0/sortie\" ps")).contains("Java is missing; install a JDK");
        assertThat(
                        asUser(
                                "$PWD",
                                "mkdir bin; echo 'echo openjdk version \\\"11.0.2\\\"' >bin/java; chmod +x bin/java; ! \"$0/sortie\" ps"))
                .contains("too old");
        assertThat(asUser(
                        System.getProperty("java.home"),
                        "cp \"$0/sortie\" .; cp -s /usr/bin/{bash,mkdir,ln,mktemp,rm,grep} .; ! PATH=$PWD ./sortie ps"))
                .contains("Maven is missing", "install maven");
    }
}
