package dev.sortie.pools.openstack;

import dev.sortie.pools.vm.rent.InstanceSpec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Flavours, images and networks are names or ids. A flavour with GPUs takes the {@code gpuImage}, if there is one. */
record NovaSpec(
        String flavor,
        String image,
        @Nullable String gpuImage,
        List<String> networks,
        @Nullable String keyPair,
        List<String> securityGroups,
        @Nullable String zone,
        @Nullable Integer bootVolumeGigabytes)
        implements InstanceSpec {}
