package dev.sortie.pools.aws;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Aws;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.StorageConfig;
import dev.sortie.pools.vm.ShutdownStorage;
import dev.sortie.storages.s3.AwsClients;
import dev.sortie.storages.s3.S3Storage;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3Configuration;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;

/** A storage below a prefix in S3, or in a store that speaks its protocol. */
public final class S3ShutdownStorage implements ShutdownStorage {
    /** The longest that S3 allows. */
    private static final Duration VALID = Duration.ofDays(7);

    private final S3Client s3;
    private final Aws account;
    private final String bucket;
    private final String prefix;
    private @Nullable S3Presigner presigner;

    private S3ShutdownStorage(Address address, Aws account) {
        this.account = account;
        s3 = new S3Storage(address, account).client();
        bucket = address.host();
        prefix = address.path().isEmpty() ? "" : address.path() + "/";
    }

    public static ShutdownStorage open(StorageConfig storage) {
        return new S3ShutdownStorage(Address.parse(storage.url()), requireNonNull(storage.aws()));
    }

    @Override
    public synchronized Secret uploadAddress(String path) throws IOException {
        S3Presigner signer = presigner != null ? presigner : ask(this::presigner);
        presigner = signer;
        return new Secret(ask(() -> signer.presignPutObject(it -> it.signatureDuration(VALID)
                        .putObjectRequest(put -> put.bucket(bucket).key(prefix + path)))
                .url()
                .toString()));
    }

    /** Nothing corrects a signature for the wrong region later, so the bucket is asked for its own. */
    private S3Presigner presigner() {
        String region = s3.headBucket(it -> it.bucket(bucket)).bucketRegion();
        S3Presigner.Builder builder = S3Presigner.builder()
                .region(Region.of(requireNonNullElse(region, AwsClients.region(account))))
                .credentialsProvider(s3.serviceClientConfiguration().credentialsProvider())
                .serviceConfiguration(S3Configuration.builder()
                        .pathStyleAccessEnabled(account.endpoint() != null)
                        .build());
        return (account.endpoint() == null ? builder : builder.endpointOverride(URI.create(account.endpoint())))
                .build();
    }

    @Override
    public Optional<InputStream> read(String path) throws IOException {
        return ask(() -> {
            try {
                return Optional.of(s3.getObject(it -> it.bucket(bucket).key(prefix + path)));
            } catch (NoSuchKeyException e) {
                return Optional.empty();
            }
        });
    }

    @Override
    public void clear(String folder) throws IOException {
        for (S3Object object :
                ask(() -> s3.listObjectsV2(it -> it.bucket(bucket).prefix(prefix + folder + "/"))
                        .contents())) {
            ask(() -> s3.deleteObject(it -> it.bucket(bucket).key(object.key())));
        }
    }

    private static <T> T ask(Supplier<T> request) throws IOException {
        try {
            return S3Storage.call(request);
        } catch (SortieException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    @Override
    public synchronized void close() {
        Optional.ofNullable(presigner).ifPresent(S3Presigner::close);
        s3.close();
    }
}
