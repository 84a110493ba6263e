package dev.sortie.model.config;

import org.jspecify.annotations.Nullable;

/** An account that machines are rented from. */
public sealed interface Provider {
    record Ec2(Aws account) implements Provider {}

    /**
     * A project, and the way into it.
     *
     * @param name the user's, or the id of an application credential
     * @param secret the password, or that credential's secret
     */
    record OpenStack(
            String authUrl,
            @Nullable String region,
            boolean applicationCredential,
            String name,
            Secret secret,
            String userDomain,
            @Nullable String projectId,
            @Nullable String projectName,
            String projectDomain)
            implements Provider {}

    record UCloud(String endpoint, String region, @Nullable String projectId, Secret publicKey, Secret privateKey)
            implements Provider {}
}
