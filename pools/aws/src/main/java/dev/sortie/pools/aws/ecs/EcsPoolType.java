package dev.sortie.pools.aws.ecs;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.config.PoolConfig;
import dev.sortie.pool.Pool;
import dev.sortie.pool.PoolContext;
import dev.sortie.pool.PoolType;
import dev.sortie.pools.aws.ec2.Ec2PoolType;
import dev.sortie.pools.orchestrator.OrchestratorConfig;
import dev.sortie.pools.orchestrator.OrchestratorReader;
import dev.sortie.pools.vm.rent.RentingReader;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.storages.s3.AwsAccount;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** ECS pools. The client library loads only once one is opened. */
public final class EcsPoolType implements PoolType {
    private static final List<String> KEYS = ConfigKeys.with(
            AwsAccount.KEYS,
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

    @Override
    public List<String> names() {
        return List.of("ecs");
    }

    @Override
    public Pool open(PoolConfig config, PoolContext context) {
        return new EcsPool(config, context);
    }

    @Override
    public EcsConfig read(Section section) {
        Yaml.Mapping pool = section.allowOnly(List.of(OrchestratorReader.KEYS, KEYS));
        ConfigValues values = section.values();
        OrchestratorConfig.Tasks tasks = OrchestratorReader.tasks(pool, List.of("efs", "host_path"));
        ConfigKeys.url(pool, "endpoint");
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
        Duration poll = ConfigKeys.duration(pool, "poll", Duration.ofSeconds(5));
        if (poll.isZero()) {
            throw pool.at("poll").error("'poll' must be at least 1s");
        }
        var config = new EcsConfig(
                tasks,
                AwsAccount.read(pool, values),
                pool.text("cluster").orElse("default"),
                files(pool, tasks, values),
                OrchestratorReader.image(pool, "files_image").orElse("public.ecr.aws/aws-cli/aws-cli:latest"),
                pool.text("task_definition").orElse(null),
                pool.text("container").orElse(null),
                ConfigKeys.oneOf(pool, "launch_type", "EC2", "FARGATE", "EXTERNAL")
                        .orElse(null),
                pool.text("capacity_provider").orElse(null),
                pool.has("subnets")
                        ? new EcsConfig.Network(
                                ConfigKeys.texts(pool, "subnets"),
                                ConfigKeys.texts(pool, "security_groups"),
                                pool.flag("public_ip", false))
                        : null,
                pool.text("task_role").orElse(null),
                pool.text("execution_role").orElse(null),
                poll,
                pool.has("instances") ? instances(pool, values) : null);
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

    private static EcsConfig.Exchange files(Yaml.Mapping pool, OrchestratorConfig.Tasks tasks, ConfigValues values) {
        String files = ConfigKeys.matching(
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
        String folder = values.path(files).toString();
        String inside = ConfigKeys.absolute(pool, "files_in_container").orElse(folder);
        if (!pool.has("task_definition")
                && tasks.volumes().stream()
                        .noneMatch(it -> !it.readOnly() && Path.of(inside).startsWith(it.path()))) {
            throw pool.at("files")
                    .error("no container would see " + inside
                            + "; add it under 'volumes', or name a 'task_definition' that mounts it");
        }
        return new EcsConfig.Exchange(folder, inside);
    }

    private static EcsConfig.Instances instances(Yaml.Mapping pool, ConfigValues values) {
        var ec2 = new Ec2PoolType();
        Yaml.Mapping written = pool.mapping("instances")
                .allowOnly(
                        Stream.of(List.of("user_data"), RentingReader.KEYS, RentingReader.templateKeys(ec2))
                                .flatMap(List::stream)
                                .toList(),
                        "'instances'");
        return new EcsConfig.Instances(
                RentingReader.read("'instances'", written, ec2, ec2.provider(pool, values), List.of()),
                values.secret(written, "user_data"));
    }

    private static void needs(Yaml.Mapping pool, String key, String other) {
        if (pool.has(key) && !pool.has(other)) {
            throw pool.at(key).error("'" + key + "' goes with '" + other + "'; add that, or remove it");
        }
    }
}
