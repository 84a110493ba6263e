package dev.sortie.pools.host;

import dev.sortie.model.config.Login;
import dev.sortie.model.config.PoolSettings;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The settings of a pool that lists hosts. */
public interface HostSettings extends PoolSettings {
    List<HostConfig> hosts();

    @Override
    default List<ListedGpu> listedGpus() {
        return hosts().stream()
                .flatMap(host -> Stream.ofNullable(host.gpus())
                        .flatMap(List::stream)
                        .map(id -> new ListedGpu(host.login() == null ? "" : host.name(), id)))
                .toList();
    }

    @Override
    default Set<String> teams() {
        return hosts().stream().flatMap(it -> it.rules().teams().stream()).collect(Collectors.toSet());
    }

    @Override
    default Optional<Login> loginTo(String host) {
        return hosts().stream()
                .filter(it -> it.name().equals(host))
                .flatMap(it -> Stream.ofNullable(it.login()))
                .findFirst();
    }
}
