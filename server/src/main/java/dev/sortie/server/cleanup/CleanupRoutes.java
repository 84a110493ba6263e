package dev.sortie.server.cleanup;

import dev.sortie.model.RunId;
import dev.sortie.model.api.DiskUse;
import dev.sortie.model.api.Reclaimed;
import dev.sortie.model.api.Removed;
import dev.sortie.model.api.StoreReport;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import dev.sortie.store.Store;
import dev.sortie.store.StoreCheck;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The routes that remove runs and what no run needs, and that check and measure the rest. */
public final class CleanupRoutes {
    /** What they need of the server. */
    public interface Parts {
        GarbageCollector collector();

        DiskSurvey disks();

        Store store();
    }

    private final Supplier<? extends Parts> parts;

    public CleanupRoutes(Supplier<? extends Parts> parts) {
        this.parts = parts;
    }

    public List<Route> all() {
        return List.of(
                Route.of(
                                "DELETE /runs/{run}?force",
                                Who.RUN_MEMBER,
                                Removed.class,
                                "Removes an ended run",
                                this::remove)
                        .audited("remove run"),
                Route.of(
                                "POST /gc?older_than_seconds",
                                Who.ADMIN,
                                Reclaimed.class,
                                "Frees what no run needs",
                                this::collect)
                        .audited("gc"),
                Route.of(
                                "POST /fsck",
                                Who.ADMIN,
                                StoreReport.class,
                                "Checks all stored files, and mends those that have a good copy",
                                it -> StoreCheck.of(parts.get().store()))
                        .audited("fsck"),
                Route.of(
                        "GET /disk",
                        Who.ADMIN,
                        DiskUse.class,
                        "Measures what runs and nodes keep on disks",
                        it -> parts.get().disks().measure()));
    }

    private Object remove(Call call) throws IOException {
        parts.get().collector().remove(call.record().id(), Requests.flag(call.context, "force"));
        return new Removed(List.of(call.record().id()));
    }

    private Object collect(Call call) throws IOException {
        Reclaimed freed = parts.get()
                .collector()
                .collect(
                        call.context.queryParam("older_than_seconds") == null
                                ? null
                                : Duration.ofSeconds(Requests.smallNumber(call.context, "older_than_seconds")));
        call.target = freed.runs().stream().map(RunId::text).collect(Collectors.joining(" "));
        return freed;
    }
}
