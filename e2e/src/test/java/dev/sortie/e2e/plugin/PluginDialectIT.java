package dev.sortie.e2e.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.kit.TaskContract;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A batch scheduler from a jar that is built against the public classes alone. */
@Tag("variant")
class PluginDialectIT extends TaskContract {
    @RegisterExtension
    static final Harness sortie = new Harness(
                    () ->
                            "pools:\n  bg: {type: background, cpus: 2, max_jobs: 2, poll: 1s, idle: 1s, disk_delay: 0s, grace: 1s}\n")
            .withPlugin(PluginPoolTypeIT.INSTALLER);

    PluginDialectIT() {
        super(sortie, "bg");
    }

    @Test
    void itsJobsAreCheckedListedAndGoneInTheEnd() {
        assertThat(sortie.run("check", "bg").ok().out())
                .contains("background answers", "the scheduler would accept it");
        experiment("s: {run: '%s'}".formatted(Harness.gate("go")));
        sortie.submit();
        Harness.until(() -> sortie.api().pools().get(0).jobs().stream()
                .anyMatch(it -> it.id() != null && it.holders().size() == 1));
        sortie.open("go");
        sortie.run("wait").ok();
        Harness.until(() -> sortie.api().pools().get(0).jobs().isEmpty());
    }
}
