package dev.sortie.model.config;

import dev.sortie.model.state.Policy;
import java.util.List;
import java.util.Map;

/**
 * A team's share, and what only it may use.
 *
 * @param allow the paths on nodes, and the starts of addresses, that its runs may name
 */
public record TeamConfig(
        Policy.Team share,
        List<Registry> registries,
        Map<String, StorageConfig> storages,
        Map<String, Secret> secrets,
        List<String> allow,
        ServerConfig.Retention retention) {}
