package dev.sortie.e2e.access;

import static dev.sortie.kit.Harness.system;
import static dev.sortie.kit.Harness.testbed;
import static dev.sortie.kit.Harness.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sortie.e2e.support.TeamServer;
import dev.sortie.kit.Harness;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A team's {@code allow} holds for where links and redirects end. */
class AllowIT {
    @RegisterExtension
    static final TeamServer team = new TeamServer();

    static final Harness sortie = team.sortie;

    private Path open;
    private Path closed;

    @BeforeEach
    void makeFolders() {
        open = sortie.shared.resolve("open");
        closed = sortie.shared.resolve("closed");
        system("cd " + sortie.shared + """
                ; mkdir -p open/real closed; echo fine > open/real/x; echo private > closed/x
                ln -s real open/inside; ln -s ../closed open/outside; ln -s open alias; chmod -R a+rwX .""");
    }

    /** The team "vision" may use the folder "open", by its own name and through a link. */
    private void configure(String addresses, String storages, String pools) {
        sortie.configure(team.config("")
                .replace(
                        "allow: [",
                        "storages: {" + storages + "}, allow: [" + addresses + open + ", " + sortie.shared + "/alias, ")
                .replace("pools:\n", "pools:\n  " + pools + "\n"));
    }

    private Harness.Done mount(String path, String more) {
        sortie.experiment("steps: {s: {run: cat d/x, ok_exit: any, inputs: {d: {source: " + sortie.shared + "/" + path
                + ", mount: true}}, " + more + "}}");
        return team.as("ann", "run");
    }

    private void assertMountsStayInside(String more) {
        assertThat(mount("alias/inside", more).ok().out()).isEqualTo("fine\n");
        Harness.Done refused = mount("open/outside", more).exits(1);
        assertThat(refused.out() + refused.err())
                .contains("leads outside the folders under 'allow'")
                .doesNotContain("private");
    }

    @Test
    void mountsFoldersAndImageFilesOnThisMachine() {
        configure("", "", "");
        assertMountsStayInside("");

        sortie.experiment("steps: {s: {run: 'true', image: " + open + "/outside/x.sif}}");
        assertThat(team.as("ann", "run").exits(1).err()).contains("leads outside");

        sortie.folder = open;
        sortie.experiment("steps: {s: {folders: outside, workspace: in-place, run: touch here}}");
        assertThat(team.as("ann", "run").exits(1).err()).contains("leads outside");
        assertThat(closed.resolve("here")).doesNotExist();

        sortie.experiment("""
                steps:
                  make: {workspace: in-place, run: 'mkdir -p o; ln -s %s o/link', outputs: [o]}
                  use: {inputs: {o: "make:o"}, files: [], run: cat o/link/x}
                """.formatted(closed));
        assertThat(team.as("ann", "run").exits(1).out()).contains("o/link", "leads outside");
    }

    @Test
    void aLinkThatChangesWhileATaskWaitsIsNoticed() {
        configure("", "", "");
        sortie.experiment("""
                steps:
                  first: {inputs: {d: {source: %1$s/inside, mount: true}}, run: ln -sfn ../closed %1$s/inside}
                  second: {after: first, inputs: {d: {source: %1$s/inside, mount: true}}, run: cat d/x}
                """.formatted(open));
        team.as("ann", "run").exits(1);
        assertThat(team.as("ann", "logs", "last", "second").ok().out())
                .contains("leads outside")
                .doesNotContain("private");
    }

    @Test
    @Tag("testbed")
    void mountsInAContainerAndInASlurmJob() {
        sortie.hold("tb-docker");
        sortie.hold("tb-slurm");
        String ssh = "ssh_config: " + testbed("TESTBED_SSH_CONFIG");
        configure(
                "",
                "",
                "box: {type: ssh, hosts: [tb-docker], " + ssh
                        + ", containers: {runtime: docker, required: true, allow: [" + open
                        + "]}}\n  cluster: {type: slurm, host: tb-slurm, idle: 0s, " + ssh + "}");
        String boxed = "pool: box, image: " + testbed("TESTBED_IMAGE");
        assertMountsStayInside(boxed);
        assertMountsStayInside("pool: cluster");

        String step = "steps: {s: {run: cat /d/x, " + boxed + ", container: {mounts: ['" + open + "/%s:/d']}}}";
        sortie.experiment(step.formatted("inside"));
        assertThat(team.as("ann", "run").ok().out()).isEqualTo("fine\n");
        sortie.experiment(step.formatted("outside"));
        assertThat(team.as("ann", "run").exits(1).err()).contains("outside the folders under 'containers.allow'");
        sortie.experiment(step.formatted("real,/etc"));
        assertThat(team.as("ann", "run").exits(2).err()).contains("can't hold ':' or ','");
    }

    @Test
    @Tag("testbed")
    void anSshStorageIsReadAndWrittenOnlyWithinItself() {
        configure("", "box: {url: 'ssh://tb-one" + open + "', ssh_config: " + testbed("TESTBED_SSH_CONFIG") + "}", "");
        assertThat(read("storage://box/inside/x").ok().out()).isEqualTo("fine\n");
        for (String path : List.of("/outside/x", "")) {
            assertThat(read("storage://box" + path).exits(2).err()).contains("leads out of the storage");
        }

        String step = "steps: {s: {run: echo made > o, outputs: [o], publish: 'storage://box/%s/new'}}";
        sortie.experiment(step.formatted("inside"));
        String run = team.as("ann", "run", "--json").ok().json().get("id").asText();
        until(() -> Files.exists(open.resolve("real/new/" + run + "/s/o")));
        sortie.experiment(step.formatted("outside"));
        String refused = team.as("ann", "run", "-d").ok().out().strip();
        until(() -> team.api("ann").run(refused).problems().toString().contains("leads out of the storage"));
        assertThat(closed.resolve("new")).doesNotExist();
        team.as("ann", "rm", "--force", refused).ok();
    }

    @Test
    void redirectsOfFilesAndRepositories() throws IOException {
        system("cd " + open + """
                ; git init -q src; cp real/x src; git -C src add x; git -C src -c user.name=a -c user.email=a@example.org commit -qm x
                git clone -q --bare src repo.git""");
        var asked = new CopyOnWriteArrayList<String>();
        var web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        String url = "http://127.0.0.1:" + web.getAddress().getPort();
        web.createContext("/", exchange -> {
            String path = exchange.getRequestURI().toString();
            asked.add(path);
            if (path.startsWith("/open/to/")) {
                exchange.getResponseHeaders()
                        .add(
                                "Location",
                                url + path.substring("/open/to".length()).replace("UP", "%2e%2e"));
                exchange.sendResponseHeaders(302, -1);
            } else if (path.contains("/repo.git/")) {
                serveGit(exchange);
            } else {
                exchange.sendResponseHeaders(200, 5);
                exchange.getResponseBody().write("fine\n".getBytes(UTF_8));
            }
            exchange.close();
        });
        web.start();
        try {
            configure("'" + url + "/open', 'git+" + url + "/open', ", "", "");
            assertThat(read(url + "/open/to/open/x").ok().out()).isEqualTo("fine\n");
            assertThat(read("git+" + url + "/open/to/open/repo.git").ok().out()).isEqualTo("fine\n");
            for (String address : List.of(
                    url + "/open/to/closed/x",
                    url + "/open/to/open/UP/closed/x",
                    "git+" + url + "/open/to/closed/repo.git")) {
                assertThat(read(address).exits(2).err()).contains("redirects to an address at " + url, "'allow'");
            }
            assertThat(asked).allMatch(it -> it.startsWith("/open/") && !it.contains("%2e"));
            assertThat(sortie.run("run", "--input", "in=" + url + "/open/to/closed/x", "--", "cat in")
                            .ok()
                            .out())
                    .as("the server's own account")
                    .isEqualTo("fine\n");
        } finally {
            web.stop(0);
        }
    }

    private static Harness.Done read(String address) {
        return team.as("ann", "run", "--input", "in=" + address, "--", "cat in/x 2>/dev/null || cat in");
    }

    /** Git's own program speaks its protocol. */
    private void serveGit(HttpExchange exchange) throws IOException {
        boolean first = exchange.getRequestMethod().equals("GET");
        Process git = new ProcessBuilder(
                        "git",
                        "upload-pack",
                        "--stateless-rpc",
                        first ? "--advertise-refs" : "--no-strict",
                        open + "/repo.git")
                .start();
        try (OutputStream in = git.getOutputStream()) {
            exchange.getRequestBody().transferTo(in);
        }
        exchange.getResponseHeaders()
                .add("Content-Type", "application/x-git-upload-pack-" + (first ? "advertisement" : "result"));
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write((first ? "001e# service=git-upload-pack\n0000" : "").getBytes(UTF_8));
        git.getInputStream().transferTo(exchange.getResponseBody());
    }
}
