package dev.sortie.storages.s3;

import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Which AWS endpoint and account to use. What is null is left to the SDK. */
public record AwsAccount(
        @Nullable String region,
        @Nullable String endpoint,
        @Nullable String profile,
        @Nullable Secret accessKey,
        @Nullable Secret secretKey,
        @Nullable Secret sessionToken)
        implements StorageConfig.Credentials {
    public static final List<String> KEYS =
            List.of("region", "endpoint", "profile", "access_key", "secret_key", "session_token");

    public static AwsAccount read(Yaml.Mapping written, ConfigValues values) {
        if (written.has("access_key") != written.has("secret_key")) {
            throw written.where().error("give both or neither of 'access_key' and 'secret_key'");
        }
        return new AwsAccount(
                written.text("region").orElse(null),
                written.text("endpoint").orElse(null),
                written.text("profile").orElse(null),
                values.secret(written, "access_key"),
                values.secret(written, "secret_key"),
                values.secret(written, "session_token"));
    }

    /** What a shell's variables say. */
    public static AwsAccount of(Map<String, String> environment) {
        Function<String, @Nullable Secret> secret = name ->
                Optional.ofNullable(environment.get(name)).map(Secret::new).orElse(null);
        return new AwsAccount(
                environment.getOrDefault("AWS_REGION", environment.get("AWS_DEFAULT_REGION")),
                environment.getOrDefault("AWS_ENDPOINT_URL_S3", environment.get("AWS_ENDPOINT_URL")),
                environment.get("AWS_PROFILE"),
                secret.apply("AWS_ACCESS_KEY_ID"),
                secret.apply("AWS_SECRET_ACCESS_KEY"),
                secret.apply("AWS_SESSION_TOKEN"));
    }
}
