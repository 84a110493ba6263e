package dev.sortie.storages.s3;

import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.config.Aws;
import dev.sortie.model.plan.Item;
import dev.sortie.spec.storage.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An object, or all objects below a prefix, in S3 or a store that speaks its protocol. */
public final class S3Storage implements Storage {
    /** One PUT takes at most 5 GB, and an object at most 10,000 parts. */
    private static final long PART_BYTES = 64L << 20;

    private static final int MAX_PARTS = 10_000;

    private final S3Client s3;
    private final String bucket;
    private final String key;

    public S3Storage(Address address, Aws account) {
        s3 = AwsClients.s3(account);
        bucket = address.host();
        key = address.path();
    }

    @Override
    public List<Item> list() throws IOException {
        return call(() -> {
            if (!key.isEmpty() && !key.endsWith("/")) {
                try {
                    HeadObjectResponse object =
                            s3.headObject(it -> it.bucket(bucket).key(key));
                    return List.of(new Item("", object.contentLength(), 0644, object.eTag()));
                } catch (NoSuchKeyException ignored) {
                    // Then it may be a prefix.
                }
            }
            String prefix = keyOf("x").substring(0, keyOf("x").length() - 1);
            List<Item> items = s3.listObjectsV2Paginator(it -> it.bucket(bucket).prefix(prefix)).contents().stream()
                    .filter(it -> !it.key().endsWith("/"))
                    .map(it -> new Item(it.key().substring(prefix.length()), it.size(), 0644, it.eTag()))
                    .toList();
            if (items.isEmpty()) {
                throw SortieException.notFound("there is no such object, and nothing below it");
            }
            return items;
        });
    }

    @Override
    public InputStream open(Item item, long offset) throws IOException {
        return call(() -> s3.getObject(it -> it.bucket(bucket)
                .key(keyOf(item.path()))
                .ifMatch(item.version())
                .range(offset == 0 ? null : "bytes=" + offset + "-")));
    }

    @Override
    public void put(String path, Path file, int mode) throws IOException {
        long size = Files.size(file);
        String name = keyOf(path);
        if (size <= PART_BYTES) {
            call(() -> s3.putObject(it -> it.bucket(bucket).key(name), file));
            return;
        }
        String upload = call(() ->
                s3.createMultipartUpload(it -> it.bucket(bucket).key(name)).uploadId());
        try {
            long partBytes = Math.max(PART_BYTES, size / MAX_PARTS + 1);
            var parts = new ArrayList<CompletedPart>();
            for (long from = 0; from < size; from += partBytes) {
                int number = parts.size() + 1;
                RequestBody body = part(file, from, Math.min(partBytes, size - from));
                String tag = call(() -> s3.uploadPart(
                                it -> it.bucket(bucket)
                                        .key(name)
                                        .uploadId(upload)
                                        .partNumber(number),
                                body)
                        .eTag());
                parts.add(CompletedPart.builder().partNumber(number).eTag(tag).build());
            }
            call(() -> s3.completeMultipartUpload(
                    it -> it.bucket(bucket).key(name).uploadId(upload).multipartUpload(whole -> whole.parts(parts))));
        } catch (IOException | SortieException e) {
            call(() -> s3.abortMultipartUpload(it -> it.bucket(bucket).key(name).uploadId(upload)));
            throw e;
        }
    }

    @Override
    public void close() {
        s3.close();
    }

    public S3Client client() {
        return s3;
    }

    private static RequestBody part(Path file, long from, long length) {
        return RequestBody.fromContentProvider(
                () -> {
                    try {
                        InputStream in = Files.newInputStream(file);
                        in.skipNBytes(from);
                        return org.apache.commons.io.input.BoundedInputStream.builder()
                                .setInputStream(in)
                                .setMaxCount(length)
                                .get();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                length,
                "application/octet-stream");
    }

    private String keyOf(String path) {
        return path.isEmpty() ? key : Tree.join(key.replaceAll("/+$", ""), path);
    }

    public static <T> T call(Supplier<T> request) throws IOException {
        try {
            return request.get();
        } catch (S3Exception e) {
            String said = "S3 answered with status " + e.statusCode()
                    + Optional.ofNullable(e.awsErrorDetails().errorMessage())
                            .map(it -> ": " + it)
                            .orElse("");
            if (e.statusCode() >= 500) {
                throw new IOException(said, e);
            }
            throw new SortieException(
                    e.statusCode() == 404 ? SortieException.Code.NOT_FOUND : SortieException.Code.BAD_INPUT,
                    said + (e.statusCode() == 403 ? "; check the credentials" : ""),
                    e);
        } catch (SdkException e) {
            if (AwsClients.lacksCredentials(e)) {
                throw new SortieException(
                        SortieException.Code.BAD_INPUT,
                        "there are no credentials for S3; export AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a storage in the config",
                        e);
            }
            throw new IOException(AwsClients.describe(e), e);
        }
    }
}
