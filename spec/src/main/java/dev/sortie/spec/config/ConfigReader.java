package dev.sortie.spec.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Home;
import dev.sortie.model.Address;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.config.BatchConfig;
import dev.sortie.model.config.CloudConfig;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.HostConfig;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.model.config.TeamConfig;
import dev.sortie.model.config.VmConfig;
import dev.sortie.model.plan.Step;
import dev.sortie.model.state.Policy;
import dev.sortie.spec.nmtwizard.NmtConfig;
import dev.sortie.spec.nmtwizard.NmtService;
import dev.sortie.spec.yaml.Plain;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads {@code config.yaml}. With no file there is one pool, {@code local}, that is the whole machine. */
public final class ConfigReader {
    private static final List<String> TYPES = Stream.of(
                    List.of("local", "ssh"), BatchConfig.TYPES, CloudConfig.VM_TYPES, CloudConfig.SERVICE_TYPES)
            .flatMap(List::stream)
            .toList();

    private ConfigReader() {}

    public static Config read(Home home) {
        String file = home.config().toString();
        Yaml.Mapping own =
                Files.exists(home.config()) ? YamlReader.read(home.config(), file) : YamlReader.parse("", file);
        own.allowOnly(
                List.of(
                        "pools",
                        "registries",
                        "storages",
                        "store",
                        "server",
                        "teams",
                        "fair_share",
                        "model_indexes",
                        "nmt_wizard"),
                "the config");
        var access = new Access(home);
        Path services = own.text("nmt_wizard").map(access::path).orElse(null);
        Yaml.Mapping root = services == null
                ? own
                : withServices(own, NmtService.all(services).values(), services);
        ServerConfig server = ServerReader.read(root.mapping("server"), access);
        // With users, the server's own machine is a pool only if the config says so.
        Yaml.Mapping written = root.mapping("pools");
        written = server.auth() || written.entries().containsKey("local")
                ? written
                : written.with("local", Yaml.Mapping.empty(written.where()));
        Map<String, Config.PoolConfig> pools = pools(written, new ImportedPools(home).read(), access);
        Map<String, TeamConfig> teams = TeamReader.read(root.mapping("teams"), pools.keySet(), server, access);
        for (String pool : pools.keySet()) {
            Config.PoolConfig settings = requireNonNull(pools.get(pool));
            Stream<HostConfig> rented = settings.cloud() instanceof VmConfig vms
                    ? vms.setups().values().stream().map(VmConfig.Setup::host)
                    : Stream.empty();
            for (String team : Stream.concat(settings.hosts().stream(), rented)
                    .flatMap(it -> it.rules().teams().stream())
                    .toList()) {
                if (!teams.containsKey(team)) {
                    throw written.at(pool)
                            .error("pool '" + pool + "' names the team '" + team + "', which is not under 'teams'"
                                    + Spelling.hint(team, teams.keySet()));
                }
            }
        }
        Yaml.Mapping fairShare = root.mapping("fair_share").allowOnly(List.of("half_life"), "'fair_share'");
        Duration halfLife = duration(fairShare, "half_life", Duration.ofMillis(Policy.DEFAULT.halfLifeMillis()));
        if (halfLife.isZero()) {
            throw fairShare.at("half_life").error("'half_life' must be at least 1s");
        }
        return new Config(
                pools,
                access.registries(root.mapping("registries")),
                access.storages(root.mapping("storages")),
                StoreReader.read(root.mapping("store"), access),
                server,
                teams,
                halfLife,
                root.list("model_indexes").stream()
                        .map(it -> it.as("model_indexes", text -> index(text, access)))
                        .distinct()
                        .toList(),
                services);
    }

    /** What the config itself says under a name stands in place of what a service says. */
    private static Yaml.Mapping withServices(Yaml.Mapping own, Collection<NmtService> services, Path folder) {
        var translated = new NmtConfig();
        services.forEach(translated::add);
        return Plain.mapping(translated.sections(), new SourceLocation(folder.toString(), 0))
                .overlaid(own, translated.sections().keySet());
    }

    private static String index(String text, Access access) {
        if (!text.contains("://")) {
            return access.path(text).toString();
        }
        if (!Address.parse(text).scheme().matches("https?|s3|ssh|storage")) {
            throw SortieException.badInput(
                    "an index is a file, or an address that starts with https://, s3://, ssh:// or storage://");
        }
        return text;
    }

    private static Map<String, Config.PoolConfig> pools(Yaml.Mapping own, Yaml.Mapping imported, Access access) {
        Yaml.Mapping written = own.overlaid(imported, Set.of());
        var pools = new TreeMap<String, Config.PoolConfig>();
        var gpuOwners = new HashMap<String, String>();
        for (String name : written.entries().keySet()) {
            if (!Step.NAME.matcher(name).matches()) {
                throw written.at(name)
                        .error("'" + name
                                + "' can't name a pool; use letters, digits, '_' and '-', and start with a letter");
            }
            Yaml.Mapping pool = written.mapping(name);
            String type = pool.text("type")
                    .orElse(name.equals("local") ? "local" : "")
                    .toLowerCase(Locale.ROOT);
            boolean isImported = imported.has(name);
            Config.PoolConfig read = pool(name, type, pool, isImported, access);
            for (HostConfig host : read.hosts()) {
                for (String gpu : requireNonNullElse(host.gpus(), List.<String>of())) {
                    String owner = gpuOwners.put((host.login() == null ? "" : host.name()) + " " + gpu, name);
                    if (owner != null && !isImported) {
                        throw pool.at("gpus")
                                .error("GPU " + gpu + " is already listed in pool '" + owner
                                        + "', and would be handed out twice");
                    }
                }
            }
            pools.put(name, read);
        }
        return pools;
    }

    private static Config.PoolConfig pool(
            String name, String type, Yaml.Mapping pool, boolean imported, Access access) {
        if (CloudConfig.VM_TYPES.contains(type)) {
            return VmReader.read(name, type, pool, imported, access);
        }
        if (CloudConfig.SERVICE_TYPES.contains(type)) {
            return ServiceReader.read(name, type, pool, imported, access);
        }
        String owner = "pool '" + name + "'";
        List<HostConfig> hosts = switch (type) {
            case "local" ->
                List.of(HostReader.host(
                        name,
                        pool.allowOnly(with(HostReader.MACHINE_KEYS, "type", "lost_after"), owner),
                        null,
                        access));
            case "ssh" ->
                HostReader.sshHosts(
                        name, pool.allowOnly(with(HostReader.HOST_KEYS, "type", "hosts", "lost_after"), owner), access);
            case "slurm", "pbs", "torque", "sge", "lsf" -> List.of(loginNode(name, pool, access));
            default ->
                throw pool.at("type").error(owner + " needs a 'type' that Sortie knows" + Spelling.hint(type, TYPES));
        };
        BatchConfig batch = BatchConfig.TYPES.contains(type) ? BatchReader.read(pool, type) : null;
        return new Config.PoolConfig(
                type,
                hosts,
                batch,
                null,
                imported,
                duration(pool, "lost_after", Duration.ofMinutes(batch == null ? 10 : 2)));
    }

    /** Without a {@code host}, the server itself runs on the login node. */
    private static HostConfig loginNode(String name, Yaml.Mapping pool, Access access) {
        List<String> remote = with(Access.LOGIN_KEYS, "login_command", "shared_fs", "cache_limit", "logins");
        pool.allowOnly(
                Stream.of(
                                List.of(
                                        "type",
                                        "host",
                                        "work_dir",
                                        "grace",
                                        "drain",
                                        "min_free_disk",
                                        "containers",
                                        "lost_after",
                                        "teams"),
                                BatchReader.KEYS,
                                remote)
                        .flatMap(List::stream)
                        .toList(),
                "pool '" + name + "'");
        String address = pool.text("host").orElse(null);
        for (String key : remote) {
            if (address == null && pool.has(key)) {
                throw pool.at(key)
                        .error(
                                "'" + key
                                        + "' goes with a 'host' to log in to; without one, jobs are submitted from this machine");
            }
        }
        return HostReader.host(
                requireNonNullElse(address, name),
                pool.without(BatchReader.KEYS),
                address == null ? null : access.login(pool, address, null, null),
                access);
    }

    /** Refuses a pool that could not stand in the config. */
    public static void checkPool(String name, Yaml.Mapping pool, Home home) {
        pools(Yaml.Mapping.empty(pool.where()), Yaml.Mapping.empty(pool.where()).with(name, pool), new Access(home));
    }

    static List<String> with(List<String> keys, String... more) {
        return Stream.concat(Arrays.stream(more), keys.stream()).toList();
    }

    static Duration duration(Yaml.Mapping mapping, String key, Duration otherwise) {
        return mapping.parse(key, Quantities::seconds).map(Duration::ofSeconds).orElse(otherwise);
    }
}
