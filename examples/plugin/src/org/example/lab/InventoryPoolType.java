package org.example.lab;

import dev.sortie.model.api.Check;
import dev.sortie.model.config.Login;
import dev.sortie.model.config.PoolConfig;
import dev.sortie.model.config.PoolSettings;
import dev.sortie.pool.Pool;
import dev.sortie.pool.PoolContext;
import dev.sortie.pool.PoolType;
import dev.sortie.pools.host.HostConfig;
import dev.sortie.pools.host.HostPool;
import dev.sortie.pools.host.HostReader;
import dev.sortie.pools.host.HostSettings;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.TextFile;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Pools of the machines in an inventory file, which has a line {@code HOST CPUS GPUS} for each. The pool's other keys hold for
 * all of them, and {@code localhost} is the server's own machine.
 */
public final class InventoryPoolType implements PoolType {
    private record Inventory(Path file, List<HostConfig> hosts) implements HostSettings {}

    @Override
    public List<String> names() {
        return List.of("inventory");
    }

    @Override
    public PoolSettings read(Section pool) {
        Yaml.Mapping keys = pool.allowOnly(List.of(List.of("file", "grace", "work_dir")));
        Path file = pool.values().path(ConfigKeys.required(keys, "file", "the path of the inventory"));
        var hosts = new ArrayList<HostConfig>();
        List<String> lines = TextFile.read(file, file.toString()).lines().toList();
        for (int i = 0; i < lines.size(); i++) {
            var where = new SourceLocation(file.toString(), i + 1);
            String line = lines.get(i).strip();
            if (line.matches("\\S+\\s+\\d+\\s+\\d{1,2}")) {
                hosts.add(host(line.split("\\s+"), where, pool));
            } else if (!line.isEmpty()) {
                throw where.error("a line has a host, its CPUs and its GPUs, as in: gpu1 32 4");
            }
        }
        return new Inventory(file, hosts);
    }

    private static HostConfig host(String[] words, SourceLocation where, Section pool) {
        Map<String, Object> size = Map.of(
                "cpus",
                words[1],
                "gpus",
                IntStream.range(0, Integer.parseInt(words[2])).boxed().toList());
        Yaml.Mapping keys = pool.keys().overlaid(YamlConverter.mapping(size, where), Set.of());
        Login login = words[0].equals("localhost") ? null : pool.values().login(keys, words[0], null, null);
        return HostReader.host(words[0], keys, login, pool.values());
    }

    @Override
    public Pool open(PoolConfig config, PoolContext context) {
        return new HostPool(config, context) {
            @Override
            public List<Check> check() throws IOException {
                var inventory = (Inventory) poolConfig().settings();
                var checks = new ArrayList<Check>();
                checks.add(Check.of(
                        context.name(),
                        "inventory",
                        !inventory.hosts().isEmpty(),
                        inventory.file() + " lists " + inventory.hosts().size(),
                        "add a host to it"));
                checks.addAll(super.check());
                return checks;
            }
        };
    }
}
