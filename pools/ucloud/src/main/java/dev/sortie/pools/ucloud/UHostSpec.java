package dev.sortie.pools.ucloud;

import dev.sortie.pools.vm.rent.InstanceSpec;
import java.util.Map;

/** Parameters of {@code CreateUHostInstance}. */
public record UHostSpec(Map<String, String> parameters) implements InstanceSpec {}
