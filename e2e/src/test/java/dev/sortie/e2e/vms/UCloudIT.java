package dev.sortie.e2e.vms;

import static dev.sortie.kit.Harness.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tasks on stand-in VMs of a fake UCloud. */
@Tag("testbed")
class UCloudIT {
    @RegisterExtension
    static final Harness sortie = new Harness();

    @Test
    void anImportedPoolRunsTasksUntilItsBudgetIsSpent() {
        try (var cloud = new FakeUCloud()) {
            cloud.real = true;
            sortie.write("machine.json", """
                    {"fp_command": "id -un; echo $PWD $FUNCTIONAL", "fp_resources": {"envs": {"FUNCTIONAL": "pbe"}},
                     "fp_machine": {"machine_type": "ucloud", "url": "%s", "work_path": "/root/", "Private": "%s",
                       "ucloud_param": {"Region": "hk", "Zone": "hk-02", "ImageId": "uimage-7", "ChargeType": "Month", "PublicKey": "ada", "CPU": "2"}}}
                    """.formatted(cloud.url(), FakeUCloud.PRIVATE_KEY));
            JsonNode imported =
                    sortie.run("import", "--json", "machine.json").ok().json();
            String config = imported.path("config").asText() + "    port: " + cloud.sshPort + "\n    price: 3600\n";
            sortie.environment.putAll(Map.of("FP_PUBLIC_KEY", "ada", "FP_PRIVATE_KEY", FakeUCloud.PRIVATE_KEY));
            sortie.configure(config);
            sortie.experiment(imported.path("steps").asText());
            assertThat(sortie.run("run").ok().out()).matches("root\n/root/sortie-\\S+ pbe\n");

            sortie.configure(config + "    budget: 1\n");
            RunId run = sortie.submit();
            assertThat(sortie.run("why", run.text()).ok().out()).contains("it has spent its budget of 1.00");
            until(() -> cloud.alive().isEmpty());
            assertThat(cloud.guests).hasSize(1);
            assertThat(sortie.api().task(run, "fp.1").attempts()).isEmpty();
        }
    }
}
