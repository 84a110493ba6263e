package dev.sortie.model.config;

import java.util.List;

/** The settings that only one type of cloud pool has. */
public interface CloudConfig {
    /** The types whose machines Sortie rents, and then uses as SSH nodes. */
    List<String> VM_TYPES = List.of("ec2", "openstack", "ucloud");

    /** The types that place containers themselves. */
    List<String> SERVICE_TYPES = List.of("kubernetes", "ecs");
}
