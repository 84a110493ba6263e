package dev.sortie.spec.config;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.SortieException;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Renting;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.VmConfig;
import dev.sortie.spec.yaml.Yaml;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the pools that rent machines and use them as SSH nodes. */
final class VmReader {
    /** The keys of a host that a rented machine takes too. */
    private static final List<String> NODE_KEYS = List.of(
            "user",
            "port",
            "ssh_config",
            "proxy_command",
            "login_command",
            "work_dir",
            "grace",
            "drain",
            "pin_cpus",
            "min_free_disk",
            "cache_limit",
            "containers",
            "teams",
            "gpu_only",
            "priority",
            "one_task");

    private static final List<String> FIXED_ONLY = List.of("key_file", "key", "password", "totp_secret");
    private static final List<String> SIZE_KEYS = List.of("cpus", "memory", "gpus", "gpu_type");
    private static final List<String> SETUP_KEYS = ConfigReader.with(NODE_KEYS, "single_use", "boot_script", "mounts");
    private static final List<String> SELF_ENDING = List.of("orphan_after", "save_to");

    private VmReader() {}

    static Config.PoolConfig read(String name, String type, Yaml.Mapping pool, boolean imported, Access access) {
        String owner = "pool '" + name + "'";
        boolean ec2 = type.equals("ec2");
        RentingReader.Dialect dialect =
                ec2 ? new Ec2Reader() : type.equals("openstack") ? new OpenStackReader() : new UCloudReader();
        for (String key : SELF_ENDING) {
            if (!ec2 && pool.has(key)) {
                throw pool.at(key)
                        .error(
                                "'" + key
                                        + "' needs a pool of type ec2; elsewhere a machine that turns itself off is still paid for");
            }
        }
        pool.allowOnly(
                Stream.of(
                                List.of("type", "hosts", "lost_after", "private_address"),
                                RentingReader.KEYS,
                                dialect.accountKeys(),
                                RentingReader.templateKeys(dialect),
                                SETUP_KEYS,
                                FIXED_ONLY,
                                SELF_ENDING)
                        .flatMap(List::stream)
                        .toList(),
                owner);
        for (String key : FIXED_ONLY) {
            if (pool.has(key) && !pool.has("hosts")) {
                throw pool.at(key)
                        .error(
                                "'" + key
                                        + "' is for the pool's fixed 'hosts'; Sortie makes a key for each machine that it rents, so remove it");
            }
        }
        Renting renting = RentingReader.read(owner, pool, dialect, dialect.provider(pool, access), SETUP_KEYS);
        var setups = new LinkedHashMap<String, VmConfig.Setup>();
        RentingReader.templates(owner, pool, dialect, SETUP_KEYS)
                .forEach((template, written) -> setups.put(template, setup(written, access)));
        Duration orphanAfter = ec2 ? orphanAfter(pool) : Duration.ZERO;
        return new Config.PoolConfig(
                type,
                pool.has("hosts") ? HostReader.sshHosts(name, pool.without(SIZE_KEYS), access) : List.of(),
                null,
                new VmConfig(
                        renting, setups, pool.flag("private_address", false), orphanAfter, saveTo(pool, orphanAfter)),
                imported,
                ConfigReader.duration(pool, "lost_after", Duration.ofMinutes(10)));
    }

    private static Duration orphanAfter(Yaml.Mapping pool) {
        if (pool.text("orphan_after").orElse("").equals("never")) {
            return Duration.ZERO;
        }
        Duration stated = ConfigReader.duration(pool, "orphan_after", Duration.ofHours(1));
        if (stated.toSeconds() < 3) {
            throw pool.at("orphan_after").error("'orphan_after' must be at least 3s, or never");
        }
        return stated;
    }

    private static @Nullable String saveTo(Yaml.Mapping pool, Duration orphanAfter) {
        return pool.parse("save_to", text -> {
                    if (!text.matches("(s3|storage)://[^/:@]+(/.*)?") || orphanAfter.isZero()) {
                        throw SortieException.badInput(
                                "'save_to' must be s3://BUCKET/PREFIX or storage://NAME/PATH, and does not go with 'orphan_after: never'");
                    }
                    return text.replaceAll("/+$", "");
                })
                .orElse(null);
    }

    private static VmConfig.Setup setup(Yaml.Mapping template, Access access) {
        String user = template.text("user").orElse("sortie");
        if (!user.matches("[A-Za-z_][\\w.-]{0,31}")) {
            throw template.at("user")
                    .error("'" + user + "' can't name a user of a machine; write a name such as ubuntu");
        }
        Yaml.Mapping node = template.without(SIZE_KEYS).without(FIXED_ONLY);
        return new VmConfig.Setup(
                HostReader.host("rented", node, access.login(node, "rented", 22, user), access),
                template.flag("single_use", false),
                requireNonNullElse(access.secret(template, "boot_script"), new Secret("")),
                template.list("mounts").stream()
                        .map(it -> mount(it.asMapping("each of 'mounts'"), access))
                        .toList());
    }

    private static VmConfig.Mount mount(Yaml.Mapping written, Access access) {
        String source = RentingReader.required(written, "source", "s3://BUCKET/PREFIX or nfs://SERVER/PATH");
        Matcher parts = Pattern.compile("(s3|nfs)://(\\w[\\w.-]*)(/.*?)?/*").matcher(source);
        if (!parts.matches()) {
            throw written.at("source").error("a mount's 'source' must be s3://BUCKET/PREFIX or nfs://SERVER/PATH");
        }
        boolean s3 = parts.group(1).equals("s3");
        written.allowOnly(
                ConfigReader.with(
                        s3 ? List.of("region", "endpoint", "access_key", "secret_key") : List.of(),
                        "source",
                        "path",
                        "read_only",
                        "options"),
                "a mount");
        String at = RentingReader.required(written, "path", "the folder to mount it on, such as /corpus");
        if (!at.matches("/.+")) {
            throw written.at("path").error("'path' must be a full path, such as /corpus");
        }
        String path = requireNonNullElse(parts.group(3), "/");
        return new VmConfig.Mount(
                parts.group(2) + (s3 && path.equals("/") ? "" : ":" + path),
                at,
                !written.flag("read_only", true),
                RentingReader.texts(written, "options"),
                s3 ? access.aws(written) : null);
    }
}
