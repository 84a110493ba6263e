package dev.sortie.server.operations;

import static java.util.Objects.requireNonNull;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Outage;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Operation;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.RunState;
import dev.sortie.server.principal.Principal;
import dev.sortie.server.storage.TransferMeter;
import dev.sortie.store.CatalogueTable;
import dev.sortie.store.Store;
import dev.sortie.store.content.BlobStore;
import dev.sortie.store.content.Lease;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the slow things that are no tasks. Each is recorded before it starts, so the next server takes it up. */
public final class Operations implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Operations.class);
    private static final int AT_ONCE = 4;
    private static final int MOST_WAITING = 100;
    private static final Duration KEPT = Duration.ofDays(1);

    /** Does one kind of operation. It must be safe to repeat, and must end when its thread is interrupted. */
    public interface Work {
        /**
         * Returns what makes the result known, which is called unless the operation was cancelled.
         *
         * @param folder outlives a restart, and goes when the operation ends
         */
        Runnable run(Operation operation, Map<String, String> request, Path folder, Lease lease, TransferMeter meter)
                throws IOException;
    }

    /** The request may hold credentials, and is dropped at the end. */
    record Stored(Operation operation, Map<String, String> request, long room) {}

    private record Live(Stored stored, TransferMeter meter, Future<?> thread) {}

    private final CatalogueTable<Stored> table;
    private final BlobStore blobs;
    private final Path folders;
    private final Map<Operation.Kind, Work> kinds = new EnumMap<>(Operation.Kind.class);
    private final Map<RunId, Live> live = new ConcurrentHashMap<>();
    private final ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE, Threads.named("operation"));

    public Operations(Store store, Home home) {
        table = new CatalogueTable<>(store, "operation", Stored.class);
        blobs = store.blobs();
        folders = home.root().resolve("downloads");
    }

    public void handle(Operation.Kind kind, Work work) {
        kinds.put(kind, work);
    }

    /** Takes up what an earlier server left, once every kind is handled. */
    public synchronized void resume() throws IOException {
        List<Stored> unfinished = table.all().stream()
                .filter(it -> it.operation().state() == RunState.RUNNING)
                .toList();
        for (Path folder : Disk.list(folders)) {
            if (unfinished.stream()
                    .noneMatch(it -> folder.endsWith(it.operation().id().text()))) {
                Disk.delete(folder);
            }
        }
        unfinished.forEach(this::begin);
    }

    /** Starts an operation, unless the same is under way. {@code room} limits its bytes. */
    public synchronized Operation start(
            Operation.Kind kind, String subject, Owner owner, Map<String, String> request, long room) {
        for (Live other : live.values()) {
            Operation it = other.stored().operation();
            if (it.kind() == kind
                    && it.team().equals(owner.team())
                    && other.stored().request().equals(request)) {
                return view(it);
            }
        }
        if (live.size() >= MOST_WAITING) {
            throw SortieException.conflict(
                    MOST_WAITING + " downloads and pulls are under way already; wait for some, or cancel them");
        }
        var operation = new Operation(
                RunId.generate(kind.label(), ThreadLocalRandom.current()),
                kind,
                subject,
                owner.team(),
                owner.user(),
                RunState.RUNNING,
                0,
                0,
                null,
                Instant.now(),
                null);
        var stored = new Stored(operation, request, room);
        table.change(
                Map.of(operation.id().text(), stored),
                table.all().stream()
                        .map(Stored::operation)
                        .filter(Operations::isExpired)
                        .map(it -> it.id().text())
                        .toList());
        begin(stored);
        return operation;
    }

    /** Those under way and those of the last day, newest first. */
    public List<Operation> list(Principal principal) {
        return table.all().stream()
                .map(it -> view(it.operation()))
                .filter(it -> sees(principal, it) && !isExpired(it))
                .sorted(Comparator.comparing(Operation::submittedAt).reversed())
                .toList();
    }

    public Operation get(String id, Principal principal) {
        return Optional.of(id)
                .filter(Operation::couldName)
                .flatMap(table::get)
                .map(it -> view(it.operation()))
                .filter(it -> sees(principal, it))
                .orElseThrow(() ->
                        SortieException.notFound("there is no download or pull '" + id + "'; 'sortie ps' lists them"));
    }

    public Operation cancel(String id, Principal principal) {
        Operation operation = get(id, principal);
        if (!operation.user().equals(principal.name()) && !principal.worksFor(operation.team())) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    "only " + operation.user() + ", their team or an admin may cancel this");
        }
        Live running = live.get(operation.id());
        if (running != null && end(operation, RunState.CANCELLED, null, () -> {})) {
            running.thread().cancel(true);
            cleanUp(operation);
        }
        return get(id, principal);
    }

    public boolean busy() {
        return !live.isEmpty();
    }

    private static boolean sees(Principal principal, Operation operation) {
        return operation.kind() == Operation.Kind.DOWNLOAD || principal.sees(operation.team());
    }

    private static boolean isExpired(Operation operation) {
        return operation.endedAt() != null && operation.endedAt().plus(KEPT).isBefore(Instant.now());
    }

    private Operation view(Operation stored) {
        Live now = live.get(stored.id());
        return now == null ? stored : stored.at(now.meter().bytes(), now.meter().total());
    }

    private void begin(Stored stored) {
        var meter = new TransferMeter(stored.room());
        var thread = new FutureTask<Boolean>(() -> Outage.retryUntilOver(() -> work(stored, meter)));
        live.put(stored.operation().id(), new Live(stored, meter, thread));
        threads.execute(thread);
    }

    private boolean work(Stored stored, TransferMeter meter) {
        Operation operation = stored.operation();
        try (Lease lease = blobs.lease()) {
            Path folder = Disk.privateFolder(folders.resolve(operation.id().text()));
            Runnable commit =
                    requireNonNull(kinds.get(operation.kind())).run(operation, stored.request(), folder, lease, meter);
            return end(operation, RunState.SUCCEEDED, null, commit);
        } catch (Outage e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            return end(
                    operation,
                    RunState.FAILED,
                    e instanceof SortieException ? e.getMessage() : Disk.describe(e, operation.subject()),
                    () -> {});
        } finally {
            if (!live.containsKey(operation.id())) {
                cleanUp(operation);
            }
        }
    }

    /** False if it has ended already, or is left to the next server. */
    private synchronized boolean end(Operation operation, RunState state, @Nullable String error, Runnable commit) {
        if (threads.isShutdown() || !live.containsKey(operation.id())) {
            return false;
        }
        commit.run();
        cleanUp(operation);
        table.put(operation.id().text(), new Stored(view(operation).ended(state, error), Map.of(), 0));
        live.remove(operation.id());
        return true;
    }

    private void cleanUp(Operation operation) {
        try {
            Disk.delete(folders.resolve(operation.id().text()));
        } catch (IOException e) {
            LOG.warn("Left until the next start: {}", Disk.describe(e, folders));
        }
    }

    @Override
    public synchronized void close() {
        threads.shutdownNow();
    }
}
