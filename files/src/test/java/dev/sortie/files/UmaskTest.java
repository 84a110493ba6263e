package dev.sortie.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UmaskTest {
    @TempDir
    Path folder;

    @Test
    void thatOfThisProcessIsWhatTheSystemApplies() throws IOException {
        assertThat(Umask.ofThisProcess()).isEqualTo(new Umask(~mode(Files.createDirectory(folder.resolve("a")))));
    }

    @Test
    void newFoldersFollowItAndKeepWhatTheirParentHandsDown() throws IOException {
        Files.setAttribute(folder, "unix:mode", 02755);
        int handedDown = mode(Files.createDirectory(folder.resolve("plain"))) & 02000;
        Umask.parse("0007\n").folder(folder.resolve("a/b"));
        assertThat(mode(folder.resolve("a"))).isEqualTo(handedDown | 0770);
        assertThat(mode(folder.resolve("a/b"))).isEqualTo(handedDown | 0770);
        assertThat(mode(folder) & 0777).isEqualTo(0755);
    }

    @Test
    void twoWithholdWhatEitherDoesAndNeitherLocksTheOwnerOut() {
        assertThat(new Umask(0207).and(022).bits()).isEqualTo(027);
        assertThat(Umask.UNSTATED.and(022).and(null).bits()).isEqualTo(022);
    }

    private static int mode(Path path) throws IOException {
        return Stat.of(path).orElseThrow().mode() & 07777;
    }
}
