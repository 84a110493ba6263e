package dev.sortie.server.uploads;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.Tree;
import dev.sortie.model.api.Uploaded;
import dev.sortie.server.principal.Principal;
import dev.sortie.store.Store;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.Lease;
import dev.sortie.store.records.Grants;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes in the files of runs that are about to be submitted, and keeps them from {@code gc} until then. */
public final class Uploads {
    private static final Duration ABANDONED_AFTER = Duration.ofHours(12);
    private static final int FLUSHERS = 16;
    private static final int MOST_UNDER_WAY = 128;
    private static final Pattern HEADING = Pattern.compile("([0-9a-f]{64}) (\\d{1,18})(?: (\\d{1,18}))?");
    /** From this size on, an upload can go on in the middle of a file. */
    private static final long RESUMABLE_BYTES = 1 << 20;

    /** {@code counted} are the large files in {@code bytes}, which count once however often their upload is cut. */
    private record Pending(Lease lease, Instant usedAt, AtomicLong bytes, Set<Hash> counted) {}

    private final BlobStore blobs;
    private final Grants grants;
    private final LongSupplier limit;
    private final Map<RunId, Pending> pending = new HashMap<>();
    private final PartialUploads partials = new PartialUploads();
    private final ExecutorService flushers = Executors.newFixedThreadPool(FLUSHERS, Threads.named("upload"));

    public Uploads(Store store, LongSupplier limit) {
        blobs = store.blobs();
        grants = store.grants();
        this.limit = limit;
    }

    /** A remote caller is told of no content but their own and their teams'. */
    public List<Hash> missing(RunId run, Principal principal, List<Hash> hashes) {
        Lease lease = lease(run);
        Set<Hash> others = !principal.isOwner() ? Set.copyOf(grants.lacking(principal.holders(), hashes)) : Set.of();
        return Threads.filter(hashes, hash -> others.contains(hash) || !lease.has(hash));
    }

    /** How many more bytes a caller may bring in for a run. */
    public long room(RunId run, Principal principal) {
        return !principal.isOwner() ? limit.getAsLong() - pending(run).bytes().get() : Long.MAX_VALUE;
    }

    public void checkRoom(RunId run, Principal principal, long bytes) {
        if (bytes > room(run, principal)) {
            release(run);
            throw SortieException.badInput(
                    "the run's files are over this server's limit of " + Quantities.formatBytes(limit.getAsLong())
                            + "; take large data from a storage or a mount, or ask an admin to raise 'max_upload'");
        }
    }

    /** The files of an upload that is complete. The lease of its id holds them. */
    public Tree take(Uploaded sent, Principal principal) throws IOException {
        require(sent.upload(), principal, List.of(sent.tree()));
        var entries = new ArrayList<Tree.Entry>();
        Tree stated = blobs.read(sent.tree(), Tree.class);
        require(sent.upload(), principal, stated.hashes());
        for (Tree.Entry it : stated.entries()) {
            entries.add(
                    it.hash() == null
                            ? it
                            : new Tree.Entry(it.path(), it.hash(), Files.size(blobs.path(it.hash())), it.mode()));
        }
        return new Tree(entries);
    }

    public void require(RunId id, Principal principal, Collection<Hash> hashes) {
        if (!missing(id, principal, List.copyOf(hashes)).isEmpty()) {
            throw SortieException.conflict("not all files have been uploaded; run the command again");
        }
    }

    /** Makes what the server fetched the caller's. */
    public void fetched(RunId run, Principal principal, Hash tree, long bytes) throws IOException {
        pending(run).bytes().addAndGet(bytes);
        grant(
                principal,
                Stream.concat(Stream.of(tree), blobs.read(tree, Tree.class).hashes().stream())
                        .toList());
    }

    /** How many bytes have arrived of each large file whose upload by this caller was cut. */
    public Map<String, Long> partial(Principal principal) {
        return partials.arrived(principal.name());
    }

    /**
     * Reads files, each as a line {@code HASH SIZE} and then its bytes, and checks each against its hash. If the connection is cut,
     * those that came whole need not be sent again. The rest of a {@link #partial} one follows a line {@code HASH SIZE OFFSET}.
     */
    public void receive(RunId run, Principal principal, InputStream body) throws IOException {
        Pending upload = pending(run);
        Lease lease = upload.lease();
        var in = new BufferedInputStream(body, 1 << 16);
        var kept = new ArrayList<Hash>();
        var underWay = new ArrayDeque<Future<Hash>>();
        try {
            for (String line = line(in); !line.isEmpty(); line = line(in)) {
                Matcher heading = HEADING.matcher(line);
                if (!heading.matches()) {
                    throw SortieException.badInput("each file of an upload must start with a line 'HASH SIZE'");
                }
                var hash = new Hash(heading.group(1));
                long size = Long.parseLong(heading.group(2));
                long offset = Long.parseLong(requireNonNullElse(heading.group(3), "0"));
                if (offset > 0 && offset > partial(principal).getOrDefault(hash.hex(), 0L)) {
                    // An earlier request has completed it since the caller asked. If not, submitting finds that it is
                    // missing.
                    in.skipNBytes(size - offset);
                } else if (size >= RESUMABLE_BYTES) {
                    if (upload.counted().add(hash)) {
                        count(run, principal, size);
                    }
                    requireUnchanged(partials.receive(principal.name(), hash, size, offset, in, lease));
                    kept.add(hash);
                } else if (lease.isSmall(size)) {
                    byte[] content = in.readNBytes((int) size);
                    count(run, principal, size);
                    requireUnchanged(lease.addSoon(content).equals(hash));
                    kept.add(hash);
                } else {
                    checkRoom(run, principal, size);
                    BlobStore.Received received = lease.receive(in, size);
                    upload.bytes().addAndGet(size);
                    if (!received.hash().equals(hash)) {
                        Files.delete(received.file());
                    }
                    requireUnchanged(received.hash().equals(hash));
                    underWay.add(flushers.submit(() -> lease.keep(received)));
                }
                if (underWay.size() > MOST_UNDER_WAY) {
                    kept.add(Threads.result(underWay.remove()));
                }
            }
        } catch (IOException cut) {
            settle(lease, principal, kept, underWay);
            throw cut;
        }
        settle(lease, principal, kept, underWay);
    }

    /** Takes one file whose hash its sender does not know. The store may have it already, so it must not fill the disk. */
    public Hash receiveUnhashed(RunId run, Principal principal, InputStream body, long size) throws IOException {
        if (size > blobs.root().toFile().getUsableSpace() / 2) {
            throw SortieException.conflict(
                    "this file would take over half of the store's free disk; send it with its hash");
        }
        count(run, principal, size);
        Lease lease = lease(run);
        Hash hash = lease.keep(lease.receive(body, size));
        grant(principal, List.of(hash));
        return hash;
    }

    private void count(RunId run, Principal principal, long size) {
        checkRoom(run, principal, size);
        pending(run).bytes().addAndGet(size);
    }

    private void settle(Lease lease, Principal principal, List<Hash> kept, Collection<Future<Hash>> underWay)
            throws IOException {
        for (Future<Hash> last : underWay) {
            kept.add(Threads.result(last));
        }
        lease.flush();
        grant(principal, kept);
    }

    public Lease lease(RunId run) {
        return pending(run).lease();
    }

    public void grant(Principal principal, List<Hash> hashes) {
        grants.give(Grants.ofUser(principal.name()), !principal.isOwner() ? hashes : List.of());
    }

    private synchronized Pending pending(RunId run) {
        Instant now = Instant.now();
        List.copyOf(pending.entrySet()).stream()
                .filter(it -> it.getValue().usedAt().plus(ABANDONED_AFTER).isBefore(now))
                .forEach(it -> release(it.getKey()));
        Pending known = pending.get(run);
        partials.dropUnusedSince(now.minus(ABANDONED_AFTER));
        var renewed = known == null
                ? new Pending(blobs.lease(), now, new AtomicLong(), ConcurrentHashMap.newKeySet())
                : new Pending(known.lease(), now, known.bytes(), known.counted());
        pending.put(run, renewed);
        return renewed;
    }

    public synchronized void release(RunId run) {
        Optional.ofNullable(pending.remove(run)).ifPresent(it -> it.lease().close());
    }

    private static void requireUnchanged(boolean hashIsRight) {
        if (!hashIsRight) {
            throw SortieException.badInput(
                    "a file changed while it was being sent, or was cut short; run the command again");
        }
    }

    private static String line(InputStream in) throws IOException {
        var line = new StringBuilder();
        for (int c = in.read(); c >= 0 && c != '\n' && line.length() < 100; c = in.read()) {
            line.append((char) c);
        }
        return line.toString();
    }
}
