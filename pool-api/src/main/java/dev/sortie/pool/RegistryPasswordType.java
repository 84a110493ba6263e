package dev.sortie.pool;

import dev.sortie.model.config.Registry;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;

/** A service that gives out short-lived passwords for a registry of images. Found by {@link java.util.ServiceLoader}. */
public interface RegistryPasswordType {
    /** The key of a registry in the config that asks for it. */
    String key();

    Registry.PasswordSource read(Yaml.Mapping written, ConfigValues values);
}
