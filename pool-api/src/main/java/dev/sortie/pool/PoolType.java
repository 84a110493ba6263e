package dev.sortie.pool;

import dev.sortie.model.Plugins;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A kind of pool, found by {@link java.util.ServiceLoader}. Every type is instantiated whenever a server starts, so one that
 * needs a large library leaves that to the pools that it opens.
 */
public interface PoolType {
    /** The keys that are read for every pool. */
    List<String> COMMON_KEYS = List.of("type", "lost_after");

    /**
     * A pool as the config has it.
     *
     * @param type one of {@link #names}
     */
    record Section(String name, String type, Yaml.Mapping keys, ConfigValues values) {
        /** The pool, for messages. */
        public String owner() {
            return "pool '" + name + "'";
        }

        /** Refuses any key beside these and the common ones. */
        public Yaml.Mapping allowOnly(List<List<String>> known) {
            return keys.allowOnly(
                    Stream.concat(COMMON_KEYS.stream(), known.stream().flatMap(List::stream))
                            .toList(),
                    owner());
        }
    }

    /** The values of {@code type} that it serves. An open pool goes on when its config changes from one to another of them. */
    List<String> names();

    /** Refuses what it does not know. This reaches no machine, and is repeated whenever the config changes. */
    PoolSettings read(Section section);

    /** {@code config} holds what {@link #read} gave. This does not wait for the network. */
    Pool open(PoolConfig config, PoolContext context);

    /** The default of {@code lost_after}. */
    default Duration lostAfter() {
        return PoolConfig.USUAL_LOST_AFTER;
    }

    static Map<String, PoolType> byName() {
        return Plugins.byName(PoolType.class, PoolType::names);
    }
}
