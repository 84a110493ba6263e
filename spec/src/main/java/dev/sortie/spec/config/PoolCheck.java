package dev.sortie.spec.config;

import dev.sortie.files.Home;
import dev.sortie.spec.yaml.Yaml;

/** Tests a pool's keys before they go into the config. The module that knows the pool types provides it. */
public interface PoolCheck {
    /** Refuses a pool that could not stand in the config. */
    void check(String name, Yaml.Mapping pool, Home home);
}
