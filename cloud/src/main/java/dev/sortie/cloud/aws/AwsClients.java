package dev.sortie.cloud.aws;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.config.Aws;
import java.net.URI;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.regions.Region;

/** Points an AWS client at an account. */
public final class AwsClients {
    private AwsClients() {}

    public static <B extends AwsClientBuilder<B, ?>> B configure(B builder, Aws account) {
        builder.region(Region.of(requireNonNullElse(account.region(), "us-east-1")));
        if (account.endpoint() != null) {
            builder.endpointOverride(URI.create(account.endpoint()));
        }
        if (account.accessKey() != null && account.secretKey() != null) {
            String id = account.accessKey().reveal();
            String key = account.secretKey().reveal();
            builder.credentialsProvider(StaticCredentialsProvider.create(
                    account.sessionToken() == null
                            ? AwsBasicCredentials.create(id, key)
                            : AwsSessionCredentials.create(
                                    id, key, account.sessionToken().reveal())));
        } else if (account.profile() != null) {
            builder.credentialsProvider(ProfileCredentialsProvider.create(account.profile()));
        }
        return builder;
    }
}
