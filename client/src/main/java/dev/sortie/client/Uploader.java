package dev.sortie.client;

import dev.sortie.client.Transport.Route;
import dev.sortie.files.snapshot.Parcel;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Sends the files that a server lacks. */
final class Uploader {
    private static final int HASHES_PER_REQUEST = 20_000;

    private Uploader() {}

    static void send(Transport transport, RunId id, Parcel parcel, List<Hash> hashes) {
        for (int from = 0; from < hashes.size(); from += HASHES_PER_REQUEST) {
            List<Hash> asked = hashes.subList(from, Math.min(hashes.size(), from + HASHES_PER_REQUEST));
            Hash[] missing = transport.json("POST", new Route("runs", id, "files", "missing"), asked, Hash[].class);
            if (missing.length > 0) {
                // A refusal in the middle of a long request would show only as a broken connection.
                transport.json(
                        "POST",
                        new Route("runs", id, "files")
                                .with(
                                        "coming_bytes",
                                        Arrays.stream(missing)
                                                .mapToLong(parcel::size)
                                                .sum()),
                        null,
                        Map.class);
                transport.send(
                        "POST",
                        new Route("runs", id, "files"),
                        out -> {
                            for (Hash hash : missing) {
                                parcel.send(hash, out);
                            }
                        },
                        reply -> reply.getInputStream().readAllBytes());
            }
        }
    }
}
