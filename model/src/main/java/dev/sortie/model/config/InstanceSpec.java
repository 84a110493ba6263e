package dev.sortie.model.config;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a machine is made from, in the words of its {@link Provider}. */
public sealed interface InstanceSpec {
    /** What is given here overrides the launch template. */
    record Ec2(
            @Nullable String launchTemplate,
            String version,
            @Nullable String instanceType,
            @Nullable String image,
            @Nullable String keyPair,
            @Nullable String subnet,
            List<String> securityGroups,
            @Nullable String instanceProfile,
            List<Volume> disks)
            implements InstanceSpec {}

    /** An EBS volume, which goes with its instance. */
    record Volume(String device, int gigabytes, @Nullable String type) {}

    /** Flavours, images and networks are names or ids. A flavour with GPUs takes the {@code gpuImage}, if there is one. */
    record Nova(
            String flavor,
            String image,
            @Nullable String gpuImage,
            List<String> networks,
            @Nullable String keyPair,
            List<String> securityGroups,
            @Nullable String zone,
            @Nullable Integer bootVolumeGigabytes)
            implements InstanceSpec {}

    /** Parameters of {@code CreateUHostInstance}. */
    record UHost(Map<String, String> parameters) implements InstanceSpec {}
}
