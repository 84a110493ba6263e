package dev.sortie.pool;

import dev.sortie.files.Home;
import dev.sortie.model.Spelling;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.model.plan.Step;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.config.PoolCheck;
import dev.sortie.spec.yaml.Yaml;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads the config's {@code pools}, each through its {@link PoolType}. */
public final class PoolsReader implements PoolCheck {

    /** {@code imported} are the pools that were made for other tools' files. */
    public static Map<String, PoolConfig> read(Yaml.Mapping own, Yaml.Mapping imported, ConfigValues values) {
        Yaml.Mapping written = own.overlaid(imported, Set.of());
        var pools = new TreeMap<String, PoolConfig>();
        var gpuOwners = new HashMap<PoolSettings.ListedGpu, String>();
        for (String name : written.entries().keySet()) {
            if (!Step.NAME.matcher(name).matches()) {
                throw written.at(name)
                        .error("'" + name
                                + "' can't name a pool; use letters, digits, '_' and '-', and start with a letter");
            }
            Yaml.Mapping keys = written.mapping(name);
            PoolConfig pool = pool(name, keys, imported.has(name), values);
            for (PoolSettings.ListedGpu gpu : pool.settings().listedGpus()) {
                String owner = gpuOwners.put(gpu, name);
                if (owner != null && !pool.imported()) {
                    throw keys.at("gpus")
                            .error("GPU " + gpu.id() + " is already listed in pool '" + owner
                                    + "', and would be handed out twice");
                }
            }
            pools.put(name, pool);
        }
        return pools;
    }

    @Override
    public void check(String name, Yaml.Mapping pool, Home home) {
        Yaml.Mapping none = Yaml.Mapping.empty(pool.where());
        read(none, none.with(name, pool), new ConfigValues(home));
    }

    /** The default pool needs no {@code type}: it has the one of its own name. */
    private static PoolConfig pool(String name, Yaml.Mapping keys, boolean imported, ConfigValues values) {
        String typeName = keys.text("type")
                .orElse(name.equals(TaskSpec.DEFAULT_POOL) ? name : "")
                .toLowerCase(Locale.ROOT);
        Map<String, PoolType> types = PoolType.byName();
        PoolType type = types.get(typeName);
        var section = new PoolType.Section(name, typeName, keys, values);
        if (type == null) {
            throw keys.at("type")
                    .error(section.owner() + " needs a 'type' that Sortie knows"
                            + Spelling.hint(typeName, types.keySet()));
        }
        return new PoolConfig(
                typeName, type.read(section), imported, ConfigKeys.duration(keys, "lost_after", type.lostAfter()));
    }
}
