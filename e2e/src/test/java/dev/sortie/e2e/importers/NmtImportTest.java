package dev.sortie.e2e.importers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.files.Home;
import dev.sortie.model.Json;
import dev.sortie.model.config.Config;
import dev.sortie.pools.batch.BatchSettings;
import dev.sortie.pools.host.HostSettings;
import dev.sortie.pools.vm.VmConfig;
import dev.sortie.server.config.ConfigReader;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NmtImportTest {
    @TempDir
    Path folder;

    /** The config that the import prints, once it is known to have the pool that the folder itself gives. */
    private Config imported(String module, String keys, String... printed) throws IOException {
        Path services = Files.createDirectories(folder.resolve("services"));
        Files.writeString(services.resolve("default.json"), """
                {"docker": {"registries": {"ours": {"type": "dockerprivate", "uri": "https://r.example.org", "default_for": ["acme"],
                                                    "credentials": {"username": "u", "password": "[[private:hunter2]]"}}}},
                 "storages": {"models": {"type": "s3", "bucket": "b", "aws_credentials": {"region_name": "eu-west-1"}}}}
                """);
        ImportResult imported = Importers.convert(Files.writeString(
                services.resolve("lab.json"),
                "{\"name\": \"lab\", \"description\": \"\", \"module\": \"services." + module + "\", " + keys + "}"));
        assertThat(Json.write(imported)).doesNotContain("hunter2");
        assertThat(imported.config()).contains(printed);

        Files.writeString(folder.resolve("config.yaml"), "nmt_wizard: services");
        Config live = ConfigReader.read(new Home(folder));
        Files.writeString(folder.resolve("config.yaml"), imported.config().replaceAll("\n +env: NMT_\\w+", " hunter2"));
        Config config = ConfigReader.read(new Home(folder));
        assertThat(config.pools().get("lab").type())
                .isEqualTo(live.pools().get("lab").type());
        assertThat(config.registries()).hasSize(1).hasSameSizeAs(live.registries());
        assertThat(config.storages()).containsOnlyKeys("models");
        return config;
    }

    @Test
    void sshServersCountTheirGpusFromOne() throws IOException {
        Config config = imported("ssh", """
                "entities": {"AA": {"occup_weight": 3}, "BB": {"occup_weight": 1}, "CC": {"occup_weight": 0}},
                "variables": {"server_pool": [{"host": "a", "gpus": [1, 2], "cpus": [0, 1, 2], "only_gpu_task": 1, "entities": {"AA": true, "BB": false}},
                                              {"host": "a", "port": 23, "gpus": [], "ncpus": 8}]}
                """, "gpu_only: true", "weight: 3");

        assertThat(((HostSettings) config.pools().get("lab").settings())
                        .hosts().stream().map(it -> it.name() + " " + it.cpus() + " " + it.gpus()))
                .containsExactly("a 3 [0, 1]", "a:23 8 []");
        assertThat(config.teams()).containsOnlyKeys("AA", "BB");
    }

    @Test
    void ec2TemplatesServeOneTaskEach() throws IOException {
        Config config = imported("ec2", """
                "variables": {"awsRegion": "us-east-1", "awsAccessKeyId": "id", "awsSecretAccessKey": "hunter2", "terminateOnError": false,
                              "template_pool": [{"name": "small", "maxInstances": 2, "login": "ubuntu"}]},
                "corpus": {"bucket": "texts", "mount": "/corpus", "region": "eu-west-3"}
                """, "keep_failed: true", "launch_template: small");

        assertThat(((VmConfig) config.pools().get("lab").settings()).setups().values())
                .singleElement()
                .satisfies(it -> {
                    assertThat(it.singleUse()).isTrue();
                    assertThat(it.mounts().get(0).at()).isEqualTo("/corpus");
                });
    }

    @Test
    void novaBecomesOpenStack() throws IOException {
        Config config = imported("nova", """
                "variables": {"auth_url": "https://auth.example.org/v3", "username": "u", "password": "hunter2", "project_id": "p", "region_name": "GRA",
                              "user_domain_name": "Default", "project_domain_name": "Default", "image": "cpu", "gpu_image": "gpu", "nics": [{"net-id": "n"}],
                              "nfs_server_ip_addr": "10.0.0.2", "nfs_server_dir": {"mount": "/data"}, "instanceWaitCount": 5, "dockerWaitCount": 3,
                              "template_pool": [{"name": "t1-45", "dynamic": true, "login": "ubuntu"}]}
                """, "flavor: t1-45", "boot_timeout: 8m", "nfs://10.0.0.2/data");

        assertThat(config.pools().get("lab").type()).isEqualTo("openstack");
    }

    @Test
    void torqueRunsOneTaskPerJob() throws IOException {
        Config config = imported("torque", """
                "maxInstance": 7, "variables": {"master_node": "head", "login": "u", "torque_install_path": "/opt/torque/bin"}
                """, "/opt/torque/bin");

        assertThat(((BatchSettings) config.pools().get("lab").settings())
                        .batch()
                        .pace()
                        .maxJobs())
                .isEqualTo(7);
        assertThat(((BatchSettings) config.pools().get("lab").settings())
                        .batch()
                        .size()
                        .groupSize())
                .isEqualTo(1);
    }
}
