package dev.sortie.storages.s3;

import dev.sortie.files.Bucket;
import dev.sortie.files.Disk;
import dev.sortie.model.Address;
import dev.sortie.model.Outage;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.StoreConfig;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** The file store's place in S3, or in a store that speaks its protocol. */
public final class S3Bucket implements Bucket {
    private final String url;
    private final String name;
    private final String prefix;
    private final S3Storage storage;
    private final S3Client s3;
    private volatile boolean failed;

    private S3Bucket(StoreConfig.S3 config) {
        url = config.url();
        Address address = Address.parse(url);
        name = address.host();
        prefix = address.path().isEmpty() ? "" : address.path() + "/";
        storage = new S3Storage(address, config.account());
        s3 = storage.client();
    }

    /** Asks once, when a refusal is most likely a mistake in the config. Later ones are outages, which no task pays for. */
    public static Bucket open(StoreConfig.S3 config) {
        var bucket = new S3Bucket(config);
        try {
            bucket.isEmpty();
            return bucket;
        } catch (Outage e) {
            bucket.close();
            throw e.getCause() instanceof SortieException refusal
                    ? SortieException.badInput("the file store " + bucket + " can't be used (" + refusal.getMessage()
                            + "); correct 'store.url', or the keys beside it in the config")
                    : e;
        }
    }

    @Override
    public boolean isEmpty() {
        return ask(() -> s3.listObjectsV2(it -> it.bucket(name).prefix(prefix).maxKeys(2)).contents().stream()
                .allMatch(it -> it.key().equals(prefix)));
    }

    @Override
    public Optional<String> trouble() {
        try {
            if (failed) {
                isEmpty();
                failed = false;
            }
            return Optional.empty();
        } catch (Outage e) {
            return Optional.of(e.getMessage());
        }
    }

    @Override
    public Map<String, Long> list(String start) {
        return ask(() -> {
            var sizes = new HashMap<String, Long>();
            s3.listObjectsV2Paginator(it -> it.bucket(name).prefix(prefix + start))
                    .contents()
                    .forEach(it -> sizes.put(it.key().substring(prefix.length()), it.size()));
            return sizes;
        });
    }

    @Override
    public boolean download(String key, Path file) throws IOException {
        Optional<ResponseInputStream<GetObjectResponse>> found = ask(() -> {
            try {
                return Optional.of(s3.getObject(it -> it.bucket(name).key(prefix + key)));
            } catch (NoSuchKeyException e) {
                return Optional.empty();
            }
        });
        if (found.isEmpty()) {
            return false;
        }
        try (var in = found.get();
                OutputStream out = Files.newOutputStream(file)) {
            if (in.transferTo(out) != in.response().contentLength()) {
                throw new EOFException("the reply was cut short");
            }
            return true;
        } catch (IOException e) {
            throw unavailableUnlessLocal(e);
        }
    }

    @Override
    public void upload(String key, Path file) throws IOException {
        try {
            storage.put(key, file, 0);
        } catch (IOException e) {
            throw unavailableUnlessLocal(e);
        } catch (SortieException e) {
            throw unavailable(e);
        }
    }

    @Override
    public void delete(String key) {
        ask(() -> s3.deleteObject(it -> it.bucket(name).key(prefix + key)));
    }

    private <T> T ask(Supplier<T> request) {
        try {
            return S3Storage.call(request);
        } catch (IOException | SortieException e) {
            throw unavailable(e);
        }
    }

    private Outage unavailableUnlessLocal(IOException failure) throws IOException {
        if (failure instanceof FileSystemException || Disk.isFull(failure)) {
            throw failure;
        }
        return unavailable(failure);
    }

    private Outage unavailable(Exception cause) {
        failed = true;
        String said = AwsClients.describe(cause);
        return new Outage("the file store " + url + " is unavailable (" + said + ")", cause);
    }

    @Override
    public String toString() {
        return url;
    }

    @Override
    public void close() {
        storage.close();
    }
}
