package dev.sortie.importers.nmtwizard;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Quantities;
import dev.sortie.model.Shell;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One service as a pool. */
final class NmtPool {
    private static final String OWN_KEY = "Sortie makes a key for each machine";

    private final NmtService service;
    private final NmtValues values;
    private final Yaml.Mapping config;
    private final Yaml.Mapping variables;
    private final Map<String, Object> pool = new LinkedHashMap<>();

    NmtPool(NmtService service, NmtValues values) {
        this.service = service;
        this.values = values;
        config = service.config();
        // Older files have these at the top.
        variables = config.merged(config.mapping("variables"));
    }

    Map<String, Object> keys() {
        switch (NmtValues.required(config, "module")) {
            case "services.ssh" -> ssh();
            case "services.ec2" -> ec2();
            case "services.nova" -> nova();
            case "services.torque" -> torque();
            default ->
                throw config.at("module")
                        .error(
                                "Sortie takes the modules services.ssh, services.ec2, services.nova and services.torque");
        }
        pool.put("teams", List.copyOf(service.entities().keySet()));
        if (service.disabled() || service.entities().isEmpty()) {
            pool.put("drain", true);
        }
        var containers = new LinkedHashMap<String, Object>(Map.of("runtime", "docker"));
        containers.put("mounts", mounts(config));
        containers.put(
                "allow",
                service.entities().keySet().stream()
                        .flatMap(it -> mounts(config.mapping("entities").mapping(it)).stream())
                        .map(it -> it.split(":")[0])
                        .distinct()
                        .toList());
        pool.put("containers", containers);
        if (mounts(config).size() < config.mapping("docker").list("mount").size()) {
            values.notes.add(
                    config.mapping("docker").at("mount"),
                    "the mount at /root/tmp is left out, since each task gets a folder of its own there");
        }
        if (!(config.mapping("requirements").get("free_disk_space").orElse(null) instanceof Yaml.Mapping)) {
            values.note(
                    config.mapping("requirements"),
                    "free_disk_space",
                    "a bare number has no clear unit, and nmt-wizard can't read it either; write {PATH: GB}");
        }
        return pool;
    }

    /** Each task has a folder of Sortie's below /root/tmp, so that mount is not needed. */
    static List<String> mounts(Yaml.Mapping owner) {
        return owner.mapping("docker").list("mount").stream()
                .map(it -> it.asText("mount"))
                .filter(it -> !it.matches(".*:/root/tmp/?(:rw)?"))
                .toList();
    }

    private void ssh() {
        pool.put("type", "ssh");
        pool.put("pin_cpus", true);
        key();
        var hosts = new ArrayList<Object>();
        for (Yaml item : variables.list("server_pool")) {
            Yaml.Mapping server = item.asMapping("server_pool");
            String address = NmtValues.required(server, "host");
            var host = new LinkedHashMap<String, Object>(Map.of("host", address));
            host.put(
                    "name",
                    server.text("name")
                            .orElse(address
                                    + server.text("port")
                                            .filter(it -> !it.equals("22"))
                                            .map(it -> ":" + it)
                                            .orElse("")));
            Map.of("port", "port", "login", "user", "ncpus", "cpus", "priority", "priority").entrySet().stream()
                    .sorted(Map.Entry.comparingByKey())
                    .forEach(it -> values.copy(server, it.getKey(), host, it.getValue()));
            host.putIfAbsent("priority", 1);
            if (server.has("cpus")) {
                host.putIfAbsent("cpus", server.list("cpus").size());
            }
            List<Integer> gpus = server.list("gpus").stream()
                    .map(it -> it.as("gpus, which counts from 1,", text -> Quantities.integer(text, 1, 1000)) - 1)
                    .toList();
            host.put("gpus", gpus);
            if (gpus.stream().anyMatch(it -> it >= gpus.size())) {
                values.note(
                        server,
                        "gpus",
                        "Sortie uses the devices " + gpus + ", where nmt-wizard went by the list's length alone");
            }
            if (NmtService.isSet(server, "only_gpu_task")) {
                host.put("gpu_only", true);
            }
            if (server.has("entities")) {
                List<String> teams = service.entities().keySet().stream()
                        .filter(it -> NmtService.isSet(server.mapping("entities"), it))
                        .toList();
                host.put(teams.isEmpty() ? "drain" : "teams", teams.isEmpty() ? true : teams);
            }
            loginCommand(server.text("login_cmd"), host);
            values.note(server, "log_dir", "the server keeps the logs");
            hosts.add(host);
        }
        pool.put("hosts", hosts);
    }

    private void ec2() {
        pool.put("type", "ec2");
        pool.putAll(values.aws(variables, "awsRegion", variables, "awsAccessKeyId", "awsSecretAccessKey"));
        var mounts = new ArrayList<Object>();
        for (Yaml item : config.list("corpus")) {
            Yaml.Mapping corpus = item.asMapping("corpus");
            var mount = new LinkedHashMap<>(values.aws(
                    corpus, "region", corpus.mapping("credentials"), "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"));
            mount.put("source", "s3://" + NmtValues.required(corpus, "bucket"));
            mount.put("path", NmtValues.required(corpus, "mount"));
            mounts.add(mount);
        }
        pool.put("mounts", mounts);
        values.note(variables, "temporary_model_storage", "flag a storage as temporary_ms for the image instead");
        rented("launch_template");
    }

    private void nova() {
        pool.put("type", "openstack");
        var auth = new LinkedHashMap<String, Object>();
        values.copy(variables, "auth_url", auth, "url");
        values.copy(variables, "username", auth, "username");
        values.copySecret(variables, "password", auth, "password");
        String project = variables.has("project_id") ? "project_id" : "project_name";
        values.copy(variables, project, auth, project);
        values.copy(variables, "user_domain_name", auth, "user_domain");
        values.copy(variables, "project_domain_name", auth, "project_domain");
        pool.put("auth", auth);
        values.copy(variables, "region_name", pool, "region");
        List.of("image", "gpu_image", "key_pair").forEach(it -> values.copy(variables, it, pool, it));
        pool.put(
                "networks",
                variables.list("nics").stream()
                        .map(it ->
                                it instanceof Yaml.Mapping nic ? NmtValues.required(nic, "net-id") : it.asText("nics"))
                        .toList());
        variables.text("nfs_server_ip_addr").ifPresent(server -> {
            String folder = NmtValues.required(variables.mapping("nfs_server_dir"), "mount");
            pool.put(
                    "mounts",
                    List.of(Map.of("source", "nfs://" + server + folder, "path", folder, "read_only", false)));
        });
        int minutes = Stream.of("instanceWaitCount", "dockerWaitCount")
                .flatMap(key -> variables.parse(key, it -> Quantities.integer(it, 0, 10_000)).stream())
                .mapToInt(it -> it)
                .sum();
        if (minutes > 0) {
            pool.put("boot_timeout", minutes + "m");
        }
        rented("flavor");
    }

    private void rented(String kind) {
        values.copy(variables, "instanceInitLimit", pool, "max_booting");
        if (variables.has("terminateOnError") && !NmtService.isSet(variables, "terminateOnError")) {
            pool.put("keep_failed", true);
        }
        var templates = new ArrayList<Object>();
        for (Yaml item : variables.list("template_pool")) {
            Yaml.Mapping template = item.asMapping("template_pool");
            if (template.has("instance_id") && !NmtService.isSet(template, "dynamic")) {
                values.note(template, "instance_id", "list a fixed machine's address under the pool's 'hosts'");
                continue;
            }
            var keys = new LinkedHashMap<String, Object>(Map.of(kind, NmtValues.required(template, "name")));
            keys.put("max_nodes", template.text("maxInstances").orElse("1"));
            keys.put("single_use", true);
            values.copy(template, "login", keys, "user");
            values.copy(template, "port", keys, "port");
            templates.add(keys);
        }
        if (templates.isEmpty()) {
            throw variables
                    .at("template_pool")
                    .error(
                            "this service lists no template to make machines from under 'template_pool'; add one, or make its fixed machines an SSH service");
        }
        pool.put("templates", templates);
        List.of("privateKey", "key_filename", "pkey", "privateKeysDirectory")
                .forEach(it -> values.note(variables, it, OWN_KEY));
        List.of("sshConnectionDelay", "maxSshConnectionRetry")
                .forEach(it -> values.note(variables, it, "'boot_timeout' is the one deadline"));
    }

    private void torque() {
        pool.put("type", "torque");
        pool.put("host", NmtValues.required(variables, "master_node"));
        values.copy(variables, "login", pool, "user");
        values.copy(variables, "maxInstance", pool, "max_jobs");
        pool.put("group_size", 1);
        key();
        loginCommand(
                variables.text("torque_install_path").map(it -> "export PATH=" + Shell.quote(it) + ":$PATH"), pool);
    }

    private void loginCommand(Optional<String> own, Map<String, Object> keys) {
        String command = Stream.concat(
                        own.stream(),
                        config
                                .mapping("docker")
                                .text("path")
                                .map(it -> "export PATH=" + Shell.quote(it) + ":$PATH")
                                .stream())
                .collect(Collectors.joining("\n"));
        values.copy(
                YamlConverter.mapping(command.isEmpty() ? Map.of() : Map.of("login_cmd", command), config.where()),
                "login_cmd",
                keys,
                "login_command");
    }

    /** A key's file is looked for beside the service's, and then one folder up, where nmt-wizard itself is started. */
    private void key() {
        Path folder = Disk.parent(service.file());
        variables
                .text("privateKey")
                .or(() -> variables.text("key_filename"))
                .map(Home::expand)
                .ifPresent(it -> pool.put(
                        "key_file",
                        (Files.exists(folder.resolve(it)) || folder.getParent() == null
                                        ? folder.resolve(it)
                                        : folder.resolveSibling(it))
                                .normalize()
                                .toString()));
        variables
                .text("pkey")
                .map(NmtService::revealed)
                .ifPresent(body -> pool.put(
                        "key",
                        values.secret(
                                "-----BEGIN RSA PRIVATE KEY-----\n"
                                        + body.replaceAll("\\s", "").replaceAll(".{1,64}", "$0\n")
                                        + "-----END RSA PRIVATE KEY-----",
                                "pkey_as_pem",
                                variables.at("pkey"))));
    }
}
