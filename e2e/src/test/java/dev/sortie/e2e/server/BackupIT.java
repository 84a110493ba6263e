package dev.sortie.e2e.server;

import static dev.sortie.kit.Harness.gate;
import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BackupIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void aBackupOfABusyServerIsRestoredElsewhereAndRunsNothingUnasked() {
        String backup = sortie.shared.resolve("backup").toString();
        assertThat(sortie.run("server", "backup", backup).exits(2).err()).contains("nothing to back up");
        String[] cached = {"--cache", "--output", "o", "--", "echo said; echo made > o"};
        RunId done = sortie.finish(0, cached).id();
        RunId busy = sortie.submit(
                "--matrix", "i=1..4", "--", "echo $i >> $SHARED/ran; test $i = 1 || { " + gate("go") + "; }");
        until(() -> sortie.counts(busy).succeeded() == 1 && sortie.lines("ran").size() == 3);

        assertThat(sortie.run("server", "backup", backup).ok().out()).contains("Backed up 2 runs");
        assertThat(sortie.run("server", "backup", backup).exits(2).err()).contains("new or empty folder");
        assertThat(sortie.run("server", "backup").exits(2).err()).contains("sortie server backup DIR");
        assertThat(sortie.run("server", "restore", ".").exits(2).err()).contains("is no backup");
        assertThat(sortie.run("server", "restore", backup).exits(2).err()).contains("sortie server stop");
        sortie.open("go");
        sortie.run("wait").ok();

        Path original = sortie.home;
        sortie.moveTo(sortie.newHome());
        assertThat(sortie.run("server", "restore", backup).ok().out())
                .contains("Restored 2 runs", "'sortie retry " + busy + "'");
        assertThat(sortie.run("show", busy.text()).ok().out()).contains("1 succeeded", "3 cancelled");
        assertThat(sortie.lines("ran")).hasSize(4);
        sortie.run("retry", busy.text()).ok();
        assertThat(sortie.lines("ran").subList(4, 7)).containsExactlyInAnyOrder("2", "3", "4");
        assertThat(sortie.run("logs", done.text()).ok().out()).isEqualTo("said\n");
        assertThat(sortie.finish(0, cached).counts().cached()).isOne();

        sortie.moveTo(original);
        assertThat(sortie.run("server", "restore", backup).exits(2).err()).contains("overwrites nothing");
    }
}
