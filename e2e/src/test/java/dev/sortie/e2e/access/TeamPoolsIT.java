package dev.sortie.e2e.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.hosts.ContainersIT;
import dev.sortie.kit.Harness;
import dev.sortie.model.api.User;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What keeps a team server's tasks apart on real nodes. */
@Tag("testbed")
class TeamPoolsIT {
    private static final int PORT = Harness.freePort();

    @RegisterExtension
    static final Harness sortie = new Harness(() -> """
            server: {auth: true, port: %d}
            teams: {t: {registries: {ours: {host: "%5$s", namespaces: [team], user: %6$s, password: %7$s}}}}
            pools:
              own: {type: ssh, hosts: [tb-extra], user: root, ssh_config: %2$s, logins: {ann: {user: tbsecure, password: %3$s, totp_secret: %4$s}, lost: nobody}}
              cluster: {type: slurm, host: tb-slurm, ssh_config: %2$s, idle: 0s, logins: {ann: tbuser}}
              boxed: {type: ssh, hosts: [tb-docker], ssh_config: %2$s, containers: {runtime: docker, required: true}}
            """.formatted(
                    PORT,
                    Harness.testbed("TESTBED_SSH_CONFIG"),
                    Harness.testbed("TESTBED_SSH_PASSWORD"),
                    Harness.testbed("TESTBED_SSH_TOTP"),
                    Harness.testbed("TESTBED_REGISTRY"),
                    Harness.testbed("TESTBED_REGISTRY_USER"),
                    Harness.testbed("TESTBED_REGISTRY_PASSWORD")));

    private Harness.Done as(String user, String... arguments) {
        sortie.run("server", "start").ok();
        String token = sortie.api()
                .admin()
                .createToken(
                        sortie.api()
                                .admin()
                                .putUser(new User(user, false, Map.of("t", User.Role.MEMBER)))
                                .name(),
                        "")
                .secret();
        return sortie.start(List.of("env", "SORTIE_URL=http://127.0.0.1:" + PORT, "SORTIE_TOKEN=" + token), arguments)
                .done();
    }

    @Test
    void eachUsersTasksRunUnderTheirOwnLoginOrNotAtAll() {
        sortie.hold("tb-extra");
        sortie.hold("tb-slurm");
        assertThat(as("ann", "run", "--pool", "own", "--", "echo $USER").ok().out())
                .isEqualTo("tbsecure\n");
        assertThat(as("ann", "run", "--pool", "cluster", "--", "echo $USER")
                        .ok()
                        .out())
                .isEqualTo("tbuser\n");
        assertThat(as("bob", "run", "--pool", "own", "--", "true").exits(2).err())
                .contains("has none for bob");
        assertThat(as("lost", "run", "--pool", "own", "--", "true").exits(1).err())
                .contains("could not start under its user's login");
    }

    @Test
    void aTeamsPrivateImageRunsAndCanNotHaveTheHostsFilesCollected() {
        sortie.hold("tb-docker");
        assertThat(as(
                                "ann",
                                "run",
                                "--pool",
                                "boxed",
                                "--image",
                                ContainersIT.pushNewImage(sortie),
                                "--out",
                                "out",
                                "--output",
                                "d",
                                "--",
                                "mkdir d; echo own > f; ln -s ../f d/inside; ln -s /etc/passwd d/absolute; ln -s ../../../../../../../../../../etc d/climbing")
                        .ok()
                        .err())
                .contains("succeeded");
        assertThat(sortie.folder.resolve("out/main/d").toFile().list()).containsExactly("inside");
    }
}
