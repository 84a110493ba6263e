package dev.sortie.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.Endpoint;
import dev.sortie.client.SortieClient;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.files.snapshot.Snapshot;
import dev.sortie.files.snapshot.Snapshots;
import dev.sortie.model.RunId;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Dataset;
import dev.sortie.model.api.Preview;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.Uploaded;
import dev.sortie.model.api.User;
import dev.sortie.model.plan.CachePolicy;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.state.RunState;
import dev.sortie.spec.experiment.ExperimentReader;
import dev.sortie.spec.experiment.RunOptions;
import dev.sortie.spec.yaml.YamlReader;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The real server, store and REST API on a thread of the test's process, with {@link FakeNodes} in place of machines. A test
 * class shares one server; each test gets a new folder and the class's config.
 */
public final class TestServer implements BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    public static final String TEAMS =
            "server: {auth: true}\npools: {local: {cpus: 4}}\nteams: {vision: {}, speech: {}}\n";

    static {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
    }

    private final Path scratch =
            unchecked(() -> Files.createTempDirectory("sortie-test").toRealPath());
    private final String config;
    private Server server;

    public final Home home = new Home(scratch.resolve("home"));
    public final FakeNodes nodes = FakeNodes.of(home.root());

    /** The submitter's variables. */
    public final Map<String, String> environment = new HashMap<>();

    /** Where experiments are. Results go to {@code out} in it. */
    public Path folder;

    public TestServer() {
        this("");
    }

    public TestServer(String config) {
        this.config = config;
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        folder = Files.createTempDirectory(scratch, "work");
        environment.clear();
        nodes.renting = false;
        configure(config);
        if (server == null) {
            start();
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        configure(config);
        api().runs(0).stream().filter(it -> it.state() == RunState.RUNNING).forEach(it -> {
            api().cancel(it.id(), null);
            await(it.id());
        });
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        stop();
        FakeNodes.forget(home.root());
        Disk.delete(scratch);
    }

    public void start() {
        server = new Server(home, false);
        var serving = new FutureTask<>(server::run);
        Threads.named("server").newThread(serving).start();
        until(() -> (serving.isDone() && serving.get())
                || home.address().filter(it -> it.server().waiting() == null).isPresent());
    }

    public void stop() {
        if (server != null) {
            server.stop();
            server = null;
        }
    }

    public void configure(String yaml) {
        unchecked(() -> {
            Disk.publish(Files.createDirectories(home.root()).resolve("config.yaml"), 0600, yaml);
            return home;
        });
    }

    /** As the server's own account. */
    public SortieClient api() {
        return new SortieClient(() -> LocalServer.endpoint(home.address().orElseThrow()));
    }

    public SortieClient withToken(String token) {
        return new SortieClient(() ->
                new Endpoint(URI.create(home.address().orElseThrow().server().url()), token));
    }

    /** As a member of some teams of a server with users. */
    public SortieClient as(String user, String... teams) {
        return as(new User(
                user, false, Arrays.stream(teams).collect(Collectors.toMap(it -> it, it -> User.Role.MEMBER))));
    }

    public SortieClient as(User user) {
        api().admin().putUser(user);
        return withToken(api().admin().createToken(user.name(), "").secret());
    }

    public Path write(String path, String text) {
        Path file = folder.resolve(path);
        return unchecked(() ->
                Files.writeString(Files.createDirectories(file.getParent()).resolve(file.getFileName()), text));
    }

    public String read(String path) {
        return unchecked(() -> Files.readString(folder.resolve(path)));
    }

    /** An experiment, and what the command line would add to it. It is not saved in the folder, so the snapshot lacks it. */
    public final class Draft {
        private final String yaml;
        private final Map<String, String> settings = new HashMap<>();
        private SortieClient client = api();
        private CachePolicy cache = CachePolicy.UNSTATED;
        private String team;
        private Integer umask;

        private Draft(String yaml) {
            this.yaml = yaml;
        }

        public Draft by(SortieClient user) {
            client = user;
            return this;
        }

        public Draft forTeam(String name) {
            team = name;
            return this;
        }

        public Draft cache(CachePolicy policy) {
            cache = policy;
            return this;
        }

        public Draft umask(int bits) {
            umask = bits;
            return this;
        }

        public Draft set(String name, String value) {
            settings.put(name, value);
            return this;
        }

        public RunId submit() {
            RunId id = RunId.generate("test", new SecureRandom());
            return client.submit(id, snapshot(id), submitter()).id();
        }

        /** Submits it, and waits for its end. */
        public RunView run() {
            return await(submit());
        }

        public Preview preview() {
            RunId id = RunId.generate("test", new SecureRandom());
            return client.preview(id, snapshot(id), submitter());
        }

        public SortieClient.Submitter submitter() {
            return new SortieClient.Submitter(environment, team, List.of());
        }

        public Snapshot snapshot(RunId id) {
            var options =
                    new RunOptions(name -> id, List.of(), settings, folder.resolve("out"), cache, Instant.now(), null);
            Plan plan = ExperimentReader.read(
                            YamlReader.parse(yaml, "sortie.yaml"),
                            folder,
                            null,
                            folder.getFileName().toString(),
                            options)
                    .plan();
            return client.snapshot(id, plan.withUmask(umask), home, submitter(), source -> progress -> {});
        }
    }

    public Draft experiment(String yaml) {
        return new Draft(yaml);
    }

    public RunView await(RunId run) {
        RunView view = api().await(run, Duration.ofSeconds(20));
        assertThat(view.state()).as("%s", api().why(run, null)).isNotEqualTo(RunState.RUNNING);
        return view;
    }

    /** The reason that {@code sortie why} gives for a task. */
    public String why(RunId run, String task) {
        return api().why(run, task).get(0).reason();
    }

    public static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofMinutes(1))
                .until(condition);
    }

    public static <T> T unchecked(Callable<T> work) {
        try {
            return work.call();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** Runs bash text in the test's folder. */
    public void shell(String script) {
        assertThat(unchecked(() -> new ProcessBuilder("bash", "-ec", script)
                        .directory(folder.toFile())
                        .start()
                        .waitFor()))
                .isZero();
    }

    /** A GET as the holder of a token. */
    public HttpResponse<String> get(String path, String token) {
        return unchecked(() -> HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create(
                                        home.address().orElseThrow().server().url() + path))
                                .header("Authorization", "Bearer " + token)
                                .build(),
                        HttpResponse.BodyHandlers.ofString()));
    }

    /** Adds a folder of the test's folder as a dataset. */
    public void addDataset(SortieClient user, String name, String path) {
        Uploaded sent = user.catalogue().upload(Snapshots.of(folder.resolve(path), home));
        user.catalogue().addDataset(name, new Dataset.Addition(path, sent, null, false, null, Map.of()));
    }
}
