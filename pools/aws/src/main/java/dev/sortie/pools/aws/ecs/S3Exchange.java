package dev.sortie.pools.aws.ecs;

import dev.sortie.files.Disk;
import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Aws;
import dev.sortie.pool.Launch;
import dev.sortie.pools.orchestrator.LiveCopy;
import dev.sortie.spec.storage.Storage;
import dev.sortie.storages.s3.AwsClients;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Boxes below a prefix in S3, which {@code relay.sh} serves on the task's side. One listing shows them all. */
final class S3Exchange implements Exchange {
    private static final Pattern PIECE = Pattern.compile("(log|metrics)\\.(\\d{1,18})");

    private final S3Client s3;
    private final Storage uploads;
    private final String bucket;
    private final String prefix;
    private final Path scratch;

    /** {@code uploads} is for the same address, and takes files of any size. */
    S3Exchange(Address address, Aws account, Storage uploads, Path scratch) {
        s3 = AwsClients.s3(account);
        this.uploads = uploads;
        this.scratch = scratch;
        bucket = address.host();
        prefix = address.path() + "/";
    }

    @Override
    public void put(String attempt, Disk.Content bundle) throws IOException {
        Path file = Disk.privateFolder(scratch).resolve(attempt + ".tar");
        try {
            try (OutputStream out = Files.newOutputStream(file)) {
                bundle.writeTo(out);
            }
            uploads.put(attempt + "/" + IN, file, 0);
        } catch (SortieException refused) {
            throw new IOException(refused.getMessage(), refused);
        } finally {
            Files.deleteIfExists(file);
        }
    }

    @Override
    public Map<String, Box> survey() {
        var boxes = new HashMap<String, Box>();
        for (S3Object object : list(prefix)) {
            String[] parts = object.key().substring(prefix.length()).split("/", 2);
            String name = parts.length == 2 ? parts[1] : "";
            Box box = boxes.getOrDefault(parts[0], Box.EMPTY);
            boxes.put(
                    parts[0],
                    new Box(
                            name.equals(CLAIM) && object.size() == 0
                                    ? object.lastModified().toEpochMilli()
                                    : box.claimedAt(),
                            box.done() || name.equals(OUT),
                            Stream.concat(box.pieces().stream(), Stream.of(name).filter(PIECE.asMatchPredicate()))
                                    .toList()));
        }
        return boxes;
    }

    /** A task's claim is empty, and the server's is not. */
    @Override
    public boolean withdraw(String attempt) {
        String key = key(attempt, CLAIM);
        try {
            s3.putObject(it -> it.bucket(bucket).key(key).ifNoneMatch("*"), RequestBody.fromString("withdrawn"));
            return true;
        } catch (S3Exception e) {
            if (e.statusCode() != 412) {
                throw e;
            }
            return s3.headObject(it -> it.bucket(bucket).key(key)).contentLength() > 0;
        }
    }

    /** A piece is removed once it is read, which keeps the listing short. */
    @Override
    public void follow(Launch launch, Box box) throws IOException {
        for (String piece : box.pieces().stream()
                .sorted(Comparator.comparingLong(S3Exchange::offset))
                .toList()) {
            String key = key(launch.id().toString(), piece);
            Optional<InputStream> content = open(key);
            if (content.isPresent()) {
                try (InputStream in = content.get();
                        var copy = new LiveCopy(
                                piece.startsWith("log") ? launch.log() : launch.metrics(), offset(piece))) {
                    in.transferTo(copy);
                }
                delete(key);
            }
        }
    }

    @Override
    public Optional<InputStream> results(String attempt) {
        return open(key(attempt, OUT));
    }

    @Override
    public void remove(String attempt) throws IOException {
        Files.deleteIfExists(scratch.resolve(attempt + ".tar"));
        list(key(attempt, "")).stream()
                .map(S3Object::key)
                .sorted(Comparator.comparing(it -> it.endsWith("/" + CLAIM)))
                .forEach(this::delete);
    }

    @Override
    public void close() throws IOException {
        s3.close();
        uploads.close();
    }

    private List<S3Object> list(String start) {
        return s3.listObjectsV2Paginator(it -> it.bucket(bucket).prefix(start)).contents().stream()
                .toList();
    }

    private Optional<InputStream> open(String key) {
        try {
            return Optional.of(s3.getObject(it -> it.bucket(bucket).key(key)));
        } catch (NoSuchKeyException e) {
            return Optional.empty();
        }
    }

    private void delete(String key) {
        s3.deleteObject(it -> it.bucket(bucket).key(key));
    }

    private String key(String attempt, String name) {
        return prefix + attempt + "/" + name;
    }

    private static long offset(String piece) {
        return Long.parseLong(piece.substring(piece.indexOf('.') + 1));
    }
}
