package dev.sortie.backend.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Shell;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A slot as a batch job starts it, which the scheduler's signals reach. */
@Timeout(60)
class AttachedSlotTest {
    private static final String JOB = """
            . src/main/resources/dev/sortie/backend/runner/runner.sh
            _s_at "$1" && _s_do_check && _s_at "$1" 0 && _s_start_slot attached || exit
            printf '%s\\nexit\\n' "$2" >>"$_s_slot/orders"
            echo 1<>"$_s_slot/wake"
            wait
            """;

    @TempDir
    Path folder;

    private String journalAfter(String script) throws Exception {
        String order =
                "{ _s_id=a _s_log=%1$s/log _s_cwd=%1$s _s_fork=yes _s_grace=1 _s_script=%2$s; cd %1$s; _s_call _s_count_kills %1$s/events; }"
                        .formatted(Shell.quote(folder.toString()), Shell.quote(script));
        Files.writeString(folder.resolve("events"), "oom 7\noom_kill 3\noom_group_kill 0\n");
        Process job = new ProcessBuilder("bash", "-c", JOB, "job", folder.toString(), order).start();
        assertThat(job.waitFor()).isZero();
        return Files.readString(folder.resolve("journal"));
    }

    @Test
    void aTaskThatIsSignalledBeforeItsSlotWasEvicted() throws Exception {
        assertThat(journalAfter("""
                        task=$(exec sh -c 'echo $PPID')
                        (kill -TERM $task; while kill -0 $task; do sleep 0.1; done; kill -TERM $$) &
                        wait
                        """)).endsWith(" evicted 143 ;\n");
    }

    @Test
    void aTaskThatIgnoresTermIsKilledThoughTheSlotsOwnSleepIsSignalled() throws Exception {
        assertThat(journalAfter("""
                        trap '' TERM
                        kill -TERM $$
                        until pkill -TERM -P $$ -x sleep; do :; done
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
