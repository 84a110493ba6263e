package dev.sortie.spec.config;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.config.EcsConfig;
import dev.sortie.model.config.OrchestratorConfig;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Reads the keys of an ECS pool. */
final class EcsReader {
    static final List<String> KEYS = ConfigReader.with(
            Access.AWS_KEYS,
            "cluster",
            "files",
            "files_in_container",
            "files_image",
            "task_definition",
            "container",
            "launch_type",
            "capacity_provider",
            "subnets",
            "security_groups",
            "public_ip",
            "task_role",
            "execution_role",
            "poll",
            "instances");
    /** ECS kills a container at most two minutes after it has told it to stop. */
    private static final int LONGEST_GRACE_SECONDS = 90;

    private EcsReader() {}

    static EcsConfig read(Yaml.Mapping pool, OrchestratorConfig.Tasks tasks, Access access) {
        RentingReader.url(pool, "endpoint");
        needs(pool, "container", "task_definition");
        needs(pool, "security_groups", "subnets");
        needs(pool, "public_ip", "subnets");
        if (pool.has("launch_type") && pool.has("capacity_provider")) {
            throw pool.at("capacity_provider").error("ECS takes a 'launch_type' or a 'capacity_provider'; remove one");
        }
        if (tasks.grace().toSeconds() > LONGEST_GRACE_SECONDS) {
            throw pool.at("grace")
                    .error("ECS does not wait that long; 'grace' must be at most " + LONGEST_GRACE_SECONDS + "s");
        }
        Duration poll = ConfigReader.duration(pool, "poll", Duration.ofSeconds(5));
        if (poll.isZero()) {
            throw pool.at("poll").error("'poll' must be at least 1s");
        }
        var config = new EcsConfig(
                tasks,
                access.aws(pool),
                pool.text("cluster").orElse("default"),
                files(pool, tasks, access),
                ServiceReader.image(pool, "files_image").orElse("public.ecr.aws/aws-cli/aws-cli:latest"),
                pool.text("task_definition").orElse(null),
                pool.text("container").orElse(null),
                ServiceReader.oneOf(pool, "launch_type", "EC2", "FARGATE", "EXTERNAL")
                        .orElse(null),
                pool.text("capacity_provider").orElse(null),
                pool.has("subnets")
                        ? new EcsConfig.Network(
                                RentingReader.texts(pool, "subnets"),
                                RentingReader.texts(pool, "security_groups"),
                                pool.flag("public_ip", false))
                        : null,
                pool.text("task_role").orElse(null),
                pool.text("execution_role").orElse(null),
                poll,
                pool.has("instances") ? instances(pool, access) : null);
        if (config.fargate() && config.network() == null) {
            throw pool.at(pool.has("launch_type") ? "launch_type" : "capacity_provider")
                    .error("Fargate needs the 'subnets' that tasks run in");
        }
        if (config.fargate()
                && tasks.volumes().stream().anyMatch(it -> it.kind().equals("host_path"))) {
            throw pool.at("volumes").error("Fargate has no host to take a 'host_path' from; use 'efs'");
        }
        if (config.instances() != null
                && (config.capacityProvider() != null
                        || !"EC2".equals(requireNonNullElse(config.launchType(), "EC2")))) {
            throw pool.at("instances")
                    .error(
                            "only tasks of the launch type EC2 would use these 'instances'; remove them, or the 'launch_type' or 'capacity_provider'");
        }
        return config;
    }

    private static EcsConfig.Exchange files(Yaml.Mapping pool, OrchestratorConfig.Tasks tasks, Access access) {
        String files = ServiceReader.matching(
                        pool, "files", "s3://[^/]+(/.*)?|[/~].*", "s3://BUCKET/PREFIX or an absolute path")
                .orElseThrow(
                        () -> pool.at("type")
                                .error(
                                        "an ECS pool needs 'files': s3://BUCKET/PREFIX, or a folder that the server and the containers share"));
        boolean s3 = files.startsWith("s3://");
        String unused = s3 ? "files_in_container" : "files_image";
        if (pool.has(unused)) {
            throw pool.at(unused)
                    .error("'" + unused + "' is for 'files' " + (s3 ? "in a shared folder" : "in S3") + "; remove it");
        }
        if (s3) {
            return new EcsConfig.Exchange(files.replaceAll("/+$", ""), null);
        }
        String folder = access.path(files).toString();
        String inside = ServiceReader.absolute(pool, "files_in_container").orElse(folder);
        if (!pool.has("task_definition")
                && tasks.volumes().stream()
                        .noneMatch(it -> !it.readOnly() && Path.of(inside).startsWith(it.path()))) {
            throw pool.at("files")
                    .error("no container would see " + inside
                            + "; add it under 'volumes', or name a 'task_definition' that mounts it");
        }
        return new EcsConfig.Exchange(folder, inside);
    }

    private static EcsConfig.Instances instances(Yaml.Mapping pool, Access access) {
        var ec2 = new Ec2Reader();
        Yaml.Mapping written = pool.mapping("instances")
                .allowOnly(
                        Stream.of(List.of("user_data"), RentingReader.KEYS, RentingReader.templateKeys(ec2))
                                .flatMap(List::stream)
                                .toList(),
                        "'instances'");
        return new EcsConfig.Instances(
                RentingReader.read("'instances'", written, ec2, ec2.provider(pool, access), List.of()),
                access.secret(written, "user_data"));
    }

    private static void needs(Yaml.Mapping pool, String key, String other) {
        if (pool.has(key) && !pool.has(other)) {
            throw pool.at(key).error("'" + key + "' goes with '" + other + "'; add that, or remove it");
        }
    }
}
