package dev.sortie.pools.aws.ec2;

import dev.sortie.pools.vm.rent.InstanceSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is given here overrides the launch template. */
public record Ec2Spec(
        @Nullable String launchTemplate,
        String version,
        @Nullable String instanceType,
        @Nullable String image,
        @Nullable String keyPair,
        @Nullable String subnet,
        List<String> securityGroups,
        @Nullable String instanceProfile,
        List<Volume> disks)
        implements InstanceSpec {
    /** An EBS volume, which goes with its instance. */
    public record Volume(
            String device, int gigabytes, @Nullable String type) {}
}
