package dev.sortie.client;

import dev.sortie.client.HttpTransport.Route;
import dev.sortie.files.snapshot.Parcel;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Sends the files that a server lacks. */
final class Uploader {
    private static final int HASHES_PER_REQUEST = 20_000;

    private Uploader() {}

    static void send(HttpTransport transport, RunId id, Parcel parcel, List<Hash> hashes) {
        for (int from = 0; from < hashes.size(); from += HASHES_PER_REQUEST) {
            List<Hash> missing =
                    missing(transport, id, hashes.subList(from, Math.min(hashes.size(), from + HASHES_PER_REQUEST)));
            if (!missing.isEmpty()) {
                // A refusal in the middle of a long request would show only as a broken connection.
                long bytes = missing.stream().mapToLong(parcel::size).sum();
                transport.json("POST", new Route("runs", id, "files").with("coming_bytes", bytes), null, Map.class);
                upload(transport, id, parcel, missing);
            }
        }
    }

    private static List<Hash> missing(HttpTransport transport, RunId id, List<Hash> asked) {
        return List.of(transport.json("POST", new Route("runs", id, "files", "missing"), asked, Hash[].class));
    }

    /** After a cut it sends what has not arrived, for as long as that gets less. */
    private static void upload(HttpTransport transport, RunId id, Parcel parcel, List<Hash> all) {
        List<Hash> left = all;
        for (int stuck = 0; !left.isEmpty(); ) {
            List<Hash> sent = left;
            try {
                transport.send(
                        "POST",
                        new Route("runs", id, "files").once(),
                        out -> {
                            for (Hash hash : sent) {
                                parcel.send(hash, out);
                            }
                        },
                        reply -> reply.getInputStream().readAllBytes());
                return;
            } catch (SortieException e) {
                if (!(e.getCause() instanceof IOException) || e.code() != SortieException.Code.UNAVAILABLE) {
                    throw e;
                }
                HttpTransport.pause(stuck + 1);
                left = missing(transport, id, sent);
                stuck = left.size() < sent.size() ? 0 : stuck + 1;
                if (stuck == HttpTransport.TRIES) {
                    throw e;
                }
            }
        }
    }
}
