package dev.sortie.model.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pool whose rented machines are SSH nodes.
 *
 * @param setups by template
 * @param privateAddress whether machines are reached at their private address even if they have a public one
 * @param orphanAfter how long a machine waits for its server before it ends itself; zero if it never does
 * @param saveTo where it first saves its outputs: {@code s3://...} or {@code storage://...}
 */
public record VmConfig(
        Renting renting,
        Map<String, Setup> setups,
        boolean privateAddress,
        Duration orphanAfter,
        @Nullable String saveTo)
        implements CloudConfig {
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
            @Nullable Aws s3) {}
}
