package dev.sortie.e2e.vms;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What VM pools do before anything is rented. */
class VmConfigIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void aProvidersClassesLoadOnlyOnceItHasAPoolAndStepsThatCannotRunAreRefused() throws IOException {
        Path loaded = sortie.shared.resolve("loaded");
        Files.createDirectory(loaded);
        sortie.environment.put("SORTIE_JAVA_OPTS", "-Xlog:class+load:file=" + loaded + "/%p");
        sortie.run("pools").ok();
        Path classes = loaded.resolve(Long.toString(sortie.address().server().pid()));
        assertThat(Files.readString(classes).lines())
                .anyMatch(it -> it.contains("dev.sortie.server."))
                .noneMatch(it -> it.matches(".*] (software.amazon|io.fabric8).*"));

        try (var cloud = new FakeOpenStack()) {
            String pools = "pools:\n  ovh: {" + cloud.account()
                    + ", max_nodes: 1, containers: {runtime: docker, required: true}, " + cloud.small() + "}\n";
            sortie.configure(pools);
            assertThat(sortie.run("check", "ovh").ok().out()).contains("b2-7", "2 CPUs");
            assertThat(sortie.run("run", "--pool", "ovh", "--", "true").err()).contains("runs only containers");
            assertThat(sortie.run("run", "--pool", "ovh", "--image", "a", "--gpus", "1", "--", "true")
                            .exits(2)
                            .err())
                    .contains("the largest node of pool 'ovh' has 2 CPUs");
            sortie.experiment("steps: {a: {run: 'true', image: a, workspace: in-place, pool: ovh}}");
            assertThat(sortie.run("run").exits(2).err()).contains("don't see your folders");
            assertThat(cloud.guests).isEmpty();
            assertThat(Files.readString(classes).lines()).noneMatch(it -> it.contains("] software.amazon"));

            sortie.configure(pools + "  aws: {type: ec2, launch_template: gpu, max_nodes: 4, endpoint: '" + cloud.url()
                    + "', region: eu-west-3, access_key: a, secret_key: b}");
            Harness.until(() -> sortie.run("pools").ok().out().matches("(?s).*\\(gpu\\).*can't be asked.*"));
            assertThat(Files.readString(classes).lines())
                    .anyMatch(it -> it.contains("] software.amazon.awssdk.services.ec2"));
            sortie.run("server", "stop").ok();
        }
    }
}
