package dev.sortie.pools.vm;

import dev.sortie.model.config.Secret;
import dev.sortie.pools.host.HostConfig;
import dev.sortie.pools.host.HostSettings;
import dev.sortie.pools.vm.rent.RentingConfig;
import dev.sortie.storages.s3.AwsAccount;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pool whose rented machines are SSH nodes.
 *
 * @param hosts the fixed ones
 * @param setups by template
 * @param privateAddress whether machines are reached at their private address even if they have a public one
 * @param endsItself whether a machine that turns itself off is deleted
 * @param orphanAfter how long a machine waits for its server before it ends itself; zero if it never does
 * @param saveTo where it first saves its outputs: {@code s3://...} or {@code storage://...}
 */
public record VmConfig(
        List<HostConfig> hosts,
        RentingConfig renting,
        Map<String, Setup> setups,
        boolean privateAddress,
        boolean endsItself,
        Duration orphanAfter,
        @Nullable String saveTo)
        implements HostSettings {
    @Override
    public Set<String> teams() {
        return Stream.concat(
                        HostSettings.super.teams().stream(),
                        setups.values().stream().flatMap(it -> it.host().rules().teams().stream()))
                .collect(Collectors.toSet());
    }

    /**
     * What becomes of a template's machines once they run.
     *
     * @param host its name, and the host of its login, stand for each machine's
     * @param singleUse whether a machine serves one attempt
     */
    public record Setup(HostConfig host, boolean singleUse, Secret bootScript, List<Mount> mounts) {}

    /**
     * A bucket or an NFS export that machines mount.
     *
     * @param source {@code BUCKET[:/PREFIX]} or {@code SERVER:/PATH}
     * @param s3 null for NFS
     */
    public record Mount(
            String source,
            String at,
            boolean writable,
            List<String> options,
            @Nullable AwsAccount s3) {}
}
