package dev.sortie.client;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.client.HttpTransport.Route;
import dev.sortie.files.snapshot.Parcel;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.util.List;
import java.util.function.ToLongFunction;

/** Sends the files that a server lacks. */
final class Uploader {
    private static final int HASHES_PER_REQUEST = 20_000;

    private Uploader() {}

    static void send(HttpTransport transport, RunId id, Parcel parcel, List<Hash> hashes) {
        for (int from = 0; from < hashes.size(); from += HASHES_PER_REQUEST) {
            List<Hash> missing =
                    missing(transport, id, hashes.subList(from, Math.min(hashes.size(), from + HASHES_PER_REQUEST)));
            if (!missing.isEmpty()) {
                upload(transport, id, parcel, missing);
            }
        }
    }

    private static List<Hash> missing(HttpTransport transport, RunId id, List<Hash> asked) {
        return List.of(transport.json("POST", new Route("runs", id, "files", "missing"), asked, Hash[].class));
    }

    /** Has the server refuse so many bytes now if it would later, and returns how much it has of files that were cut off. */
    private static ToLongFunction<Hash> announce(HttpTransport transport, RunId id, long bytes) {
        JsonNode arrived = transport.json(
                "POST", new Route("runs", id, "files").with("coming_bytes", bytes), null, JsonNode.class);
        return hash -> arrived.path(hash.hex()).asLong();
    }

    /** After a cut it sends what has not arrived, for as long as that gets less. */
    private static void upload(HttpTransport transport, RunId id, Parcel parcel, List<Hash> all) {
        List<Hash> left = all;
        SortieException cut = null;
        long leftBefore = Long.MAX_VALUE;
        for (int stuck = 0; !left.isEmpty(); left = missing(transport, id, left)) {
            // A refusal in the middle of a long request would show only as a broken connection.
            ToLongFunction<Hash> arrived = announce(
                    transport,
                    id,
                    cut == null ? left.stream().mapToLong(parcel::size).sum() : 0);
            long bytes = left.stream()
                    .mapToLong(it -> parcel.size(it) - arrived.applyAsLong(it))
                    .sum();
            stuck = bytes + left.size() < leftBefore ? 0 : stuck + 1;
            if (cut != null && stuck == HttpTransport.TRIES) {
                throw cut;
            }
            leftBefore = Math.min(leftBefore, bytes + left.size());
            List<Hash> sent = left;
            try (TransferListener.Transfer transfer =
                    transport.listener.begin(TransferListener.Kind.UPLOADING, bytes)) {
                transport.send(
                        "POST",
                        new Route("runs", id, "files").once(),
                        out -> {
                            for (Hash hash : sent) {
                                parcel.send(hash, arrived.applyAsLong(hash), transfer.counting(out));
                            }
                        },
                        reply -> reply.getInputStream().readAllBytes());
                return;
            } catch (SortieException e) {
                if (!(e.getCause() instanceof IOException) || e.code() != SortieException.Code.UNAVAILABLE) {
                    throw e;
                }
                cut = e;
                HttpTransport.pause(stuck + 1);
            }
        }
    }
}
