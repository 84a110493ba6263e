package dev.sortie.pools.aws.ecs;

import dev.sortie.model.Address;
import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import dev.sortie.model.state.Amount;
import dev.sortie.pool.Launch;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.ecs.model.AssignPublicIp;
import software.amazon.awssdk.services.ecs.model.ConflictException;
import software.amazon.awssdk.services.ecs.model.ContainerOverride;
import software.amazon.awssdk.services.ecs.model.Failure;
import software.amazon.awssdk.services.ecs.model.PlacementStrategyType;
import software.amazon.awssdk.services.ecs.model.RunTaskRequest;
import software.amazon.awssdk.services.ecs.model.RunTaskResponse;

/** Asks ECS to run one attempt. A request whose outcome is unknown is repeated as it was, so ECS starts one task for it. */
final class TaskSubmission {
    /** What came of it. */
    sealed interface Outcome {}

    record Accepted(String arn) implements Outcome {}

    /** Nothing has started, but may later. {@code lacks} is null unless another instance would help. */
    record Unplaced(String why, @Nullable Amount lacks) implements Outcome {}

    record Refused(String why) implements Outcome {}

    private final EcsPool pool;
    private final EcsBackend.Site site;
    private final String family;
    private final Launch launch;
    private @Nullable RunTaskRequest unanswered;
    private Amount needs = Amount.NONE;
    private int tries;

    TaskSubmission(EcsPool pool, EcsBackend.Site site, String family, Launch launch) {
        this.pool = pool;
        this.site = site;
        this.family = family;
        this.launch = launch;
    }

    synchronized Outcome send(EcsApi ecs, TaskDefinitionRegistry definitions, List<String> archives) {
        try {
            RunTaskRequest request = unanswered != null ? unanswered : request(definitions, archives);
            unanswered = request;
            RunTaskResponse reply = ecs.client.runTask(request);
            unanswered = null;
            if (!reply.tasks().isEmpty()) {
                return new Accepted(reply.tasks().get(0).taskArn());
            }
            List<String> reasons =
                    reply.failures().stream().map(Failure::reason).distinct().toList();
            return new Unplaced(
                    "ECS has no place for it (" + String.join(", ", reasons) + ")",
                    reasons.stream()
                                    .anyMatch(it ->
                                            it.startsWith("RESOURCE:") || it.equals("AGENT") || it.equals("INACTIVE"))
                            ? needs
                            : null);
        } catch (ConflictException e) {
            if (e.resourceIds().isEmpty()) {
                throw e;
            }
            return new Accepted(e.resourceIds().get(0));
        } catch (AwsServiceException e) {
            if (!EcsApi.refuses(e)) {
                throw e;
            }
            unanswered = null;
            String said = EcsApi.describe(e);
            if (said.contains("No Container Instances")) {
                return new Unplaced("the cluster has no instances", needs);
            }
            return said.contains("limit on the number of") ? new Unplaced(said, null) : new Refused(said);
        } catch (SortieException e) {
            return new Refused(e.getMessage());
        }
    }

    private RunTaskRequest request(TaskDefinitionRegistry definitions, List<String> archives) {
        EcsConfig settings = pool.settings();
        String attempt = launch.id().toString();
        String shared = site.files().container();
        TaskDefinitionRegistry.Registered registered = definitions.get(
                launch.id().run(), pool.image(launch).orElse(null), launch.resources(), settings, shared == null);
        needs = registered.definition().needs();
        String sharedBox = family + "/" + FileExchange.sharedBox(launch.id().run());
        var overrides = new ArrayList<>(List.of(command(
                registered.definition().container(),
                shared == null
                        ? List.of(TaskDefinitionRequest.BOX, "relayed")
                        : List.of(shared + "/" + family + "/" + attempt, shared + "/" + sharedBox),
                archives)));
        if (shared == null) {
            Address box = Address.parse(site.files().server() + "/" + family + "/" + attempt);
            overrides.add(command(
                    TaskDefinitionRequest.RELAY,
                    List.of(
                            box.host(),
                            box.path(),
                            Long.toString(settings.poll().toSeconds()),
                            Long.toString(settings.tasks().grace().toSeconds() + 10),
                            Address.parse(site.files().server() + "/" + sharedBox)
                                    .path()),
                    archives));
        }
        RunTaskRequest.Builder request = RunTaskRequest.builder()
                .cluster(site.cluster())
                .taskDefinition(registered.arn())
                .startedBy(family)
                .group(attempt)
                .clientToken(Hash.ofParts(List.of(family, attempt, Integer.toString(tries++)))
                        .hex())
                .overrides(it -> it.containerOverrides(overrides))
                .launchType(settings.instances() != null ? "EC2" : settings.launchType());
        if (settings.capacityProvider() != null) {
            request.capacityProviderStrategy(
                    it -> it.capacityProvider(settings.capacityProvider()).weight(1));
        }
        // Full instances leave others empty, which can then go.
        if (settings.instances() != null) {
            request.placementStrategy(
                    it -> it.type(PlacementStrategyType.BINPACK).field("cpu"));
        }
        EcsConfig.Network network = settings.network();
        if (network != null) {
            request.networkConfiguration(it -> it.awsvpcConfiguration(vpc -> vpc.subnets(network.subnets())
                    .securityGroups(network.securityGroups())
                    .assignPublicIp(network.publicIp() ? AssignPublicIp.ENABLED : AssignPublicIp.DISABLED)));
        }
        return request.build();
    }

    private static ContainerOverride command(String container, List<String> words, List<String> archives) {
        return ContainerOverride.builder()
                .name(container)
                .command(Stream.concat(words.stream(), archives.stream()).toList())
                .build();
    }
}
