package dev.sortie.pools.aws.ecs;

import dev.sortie.model.config.Secret;
import dev.sortie.pools.orchestrator.OrchestratorConfig;
import dev.sortie.pools.vm.rent.RentingConfig;
import dev.sortie.storages.s3.AwsAccount;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cluster of Amazon's ECS. What is null is left to the task definition or the cluster.
 *
 * @param taskDefinition the one that Sortie's own are made from
 * @param container which of its containers runs the task
 * @param filesImage the image of the container that moves files to and from S3
 */
public record EcsConfig(
        Tasks tasks,
        AwsAccount account,
        String cluster,
        Exchange files,
        String filesImage,
        @Nullable String taskDefinition,
        @Nullable String container,
        @Nullable String launchType,
        @Nullable String capacityProvider,
        @Nullable Network network,
        @Nullable String taskRole,
        @Nullable String executionRole,
        Duration poll,
        @Nullable Instances instances)
        implements OrchestratorConfig {
    /**
     * Where the server and the tasks leave files for each other.
     *
     * @param server an {@code s3://} address, or a folder of the server's machine
     * @param container that folder as a container sees it; null for S3
     */
    public record Exchange(String server, @Nullable String container) {}

    /** For tasks that get a network interface of their own. */
    public record Network(List<String> subnets, List<String> securityGroups, boolean publicIp) {}

    /** The instances that the pool adds to the cluster. {@code userData} is null to leave that to Sortie. */
    public record Instances(RentingConfig renting, @Nullable Secret userData) {}

    @Override
    public String defaultImage() {
        return tasks.image() + " " + taskDefinition + " " + container;
    }

    public boolean fargate() {
        return "FARGATE".equals(launchType) || (capacityProvider != null && capacityProvider.startsWith("FARGATE"));
    }
}
