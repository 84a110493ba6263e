package dev.sortie.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A slot as a batch job starts it, which the scheduler's signals reach. */
@Timeout(60)
class AttachedSlotTest {
    private static final String JOB = """
            . src/main/resources/dev/sortie/runner/runner.sh
            select_slot "$1" && runner_check && select_slot "$1" 0 && start_slot attached || exit
            : >"$slot_dir/environment"
            echo "$1/events" >"$slot_dir/kill_counter"
            exec 5<>"$1/bell"
            printf '%s\\n' "$2" >>"$slot_dir/orders"
            echo 1<>"$slot_dir/wake"
            read -r -u 5
            kill -KILL $!
            """;

    @TempDir
    Path folder;

    private String journalAfter(String script) throws Exception {
        String order = String.join(
                "\037",
                "base",
                "script=slot=$PPID; " + script.replace("\n", "\\n"),
                "limit=0",
                "grace=1",
                ";\nrun",
                "id=a",
                "log=" + folder + "/log",
                "folder=" + folder,
                ";");
        Files.writeString(folder.resolve("events"), "oom 7\noom_kill 3\noom_group_kill 0\n");
        Process job = new ProcessBuilder("bash", "-c", JOB, "job", folder.toString(), order).start();
        assertThat(job.waitFor()).isZero();
        return Files.readString(folder.resolve("journal"));
    }

    @Test
    void aTaskThatIsSignalledBeforeItsSlotWasEvicted() throws Exception {
        assertThat(journalAfter("""
                        task=$$
                        (kill -TERM $task; while kill -0 $task; do sleep 0.1; done; kill -TERM $slot) &
                        wait
                        """)).endsWith(" evicted 143 ;\n");
    }

    @Test
    void aTaskThatIgnoresTermIsKilledThoughTheSlotsOwnSleepIsSignalled() throws Exception {
        assertThat(journalAfter("""
                        trap '' TERM
                        kill -TERM $slot
                        until pkill -TERM -P $slot -x sleep; do :; done
                        sleep 20
                        """)).endsWith(" evicted 137 ;\n");
    }

    @Test
    void aKillThatTheCgroupCountsIsForLackOfMemory() throws Exception {
        assertThat(journalAfter("echo oom_kill 4 > events; sh -c 'kill -KILL $$'"))
                .endsWith(" memory 137 ;\n");
    }

    @Test
    void aKillThatItDoesNotCountIsNot() throws Exception {
        assertThat(journalAfter("sh -c 'kill -KILL $$'")).endsWith(" exit 137 ;\n");
    }

    @Test
    void aTaskThatAloneIsSignalledWasNot() throws Exception {
        assertThat(journalAfter("exec sh -c 'kill -TERM $$'")).endsWith(" exit 143 ;\n");
    }
}
