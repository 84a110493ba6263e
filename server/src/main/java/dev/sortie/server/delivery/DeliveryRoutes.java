package dev.sortie.server.delivery;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import dev.sortie.model.api.ResultsLayout;
import dev.sortie.model.api.RunView;
import dev.sortie.model.plan.Plan;
import dev.sortie.model.state.RunRecord;
import dev.sortie.model.state.RunState;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import dev.sortie.server.uploads.Uploads;
import dev.sortie.store.Store;
import dev.sortie.store.records.DeliveryStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** The routes by which a client that writes a run's outputs itself keeps the record of that. */
public final class DeliveryRoutes {
    /** What they need of the server. */
    public interface Parts {
        Store store();

        Deliverer deliverer();

        RunView viewOf(RunId run);

        Uploads uploads();
    }

    private final Supplier<? extends Parts> parts;

    public DeliveryRoutes(Supplier<? extends Parts> parts) {
        this.parts = parts;
    }

    public List<Route> all() {
        return List.of(
                Route.of(
                                "POST /runs/{run}/delivered?to",
                                Who.RUN_USER,
                                RunView.class,
                                "Records that the caller has these tasks' outputs, and where if a later run had taken the results folder",
                                this::delivered)
                        .taking(TaskId[].class),
                Route.of(
                        "GET /runs/{run}/layout?out",
                        Who.RUN_READER,
                        ResultsLayout.class,
                        "Which names in a results folder it may take for its own",
                        this::layout),
                Route.of(
                                "POST /runs/{run}/delivered-files",
                                Who.RUN_USER,
                                Map.class,
                                "Records files that the caller has written",
                                it -> {
                                    parts.get()
                                            .store()
                                            .deliveries()
                                            .recordFiles(it.record().id(), files(it));
                                    return Map.of();
                                })
                        .taking(DeliveredFile[].class),
                Route.of(
                                "POST /runs/{run}/delivered-files/authors",
                                Who.RUN_USER,
                                DeliveredFile.Authors.class,
                                "Which of its user's runs delivered these files",
                                it -> new DeliveredFile.Authors(
                                        parts.get().store().deliveries().authors(it.record(), files(it))))
                        .taking(DeliveredFile[].class),
                Route.of(
                                "POST /runs/{run}/replaced",
                                Who.RUN_USER,
                                Map.class,
                                "Keeps uploaded files that the caller is about to replace, for as long as the run",
                                this::keep)
                        .taking(ReplacedFile[].class),
                Route.of(
                        "GET /runs/{run}/replaced",
                        Who.RUN_USER,
                        ReplacedFile[].class,
                        "What its delivery has replaced",
                        it -> parts.get()
                                .store()
                                .deliveries()
                                .replaced(it.record().id())));
    }

    private Object layout(Call call) {
        Plan plan = call.run().plan();
        String out =
                requireNonNullElse(call.context.queryParam("out"), plan.origin().out());
        if (!out.startsWith("/") || out.indexOf(0) >= 0) {
            throw SortieException.badInput("'out' is an absolute path");
        }
        return ResultsLayout.of(plan, Path.of(out).normalize());
    }

    private List<DeliveredFile> files(Call call) throws IOException {
        return List.of(Requests.body(call.context, DeliveredFile[].class));
    }

    private Object delivered(Call call) throws IOException {
        // Pulling does not stand in for publishing.
        List<TaskId> tasks = Arrays.stream(Requests.body(call.context, TaskId[].class))
                .filter(it -> call.run().graph().spec(it).data().publish() == null)
                .toList();
        RunRecord record = call.record();
        DeliveryStore deliveries = parts.get().store().deliveries();
        deliveries.delivered(record.id(), tasks);
        String to = call.context.queryParam("to");
        if (to != null) {
            if (!record.terms().remote() || !to.startsWith("/")) {
                throw SortieException.badInput("'to' is an absolute path, and only for a run that its client delivers");
            }
            deliveries.deliverTo(record.id(), to);
        }
        if (record.state() != RunState.RUNNING
                && parts.get().deliverer().problem(record.id()).isPresent()) {
            deliveries.markTableDelivered(record);
        }
        return parts.get().viewOf(record.id());
    }

    private Object keep(Call call) throws IOException {
        RunId id = call.record().id();
        List<ReplacedFile> files = List.of(Requests.body(call.context, ReplacedFile[].class));
        Uploads uploads = parts.get().uploads();
        try {
            if (!uploads.missing(
                            id,
                            call.principal(),
                            files.stream()
                                    .map(ReplacedFile::hash)
                                    .filter(Objects::nonNull)
                                    .toList())
                    .isEmpty()) {
                throw SortieException.conflict("not all files have been uploaded; run the command again");
            }
            parts.get().store().deliveries().keepReplaced(id, files);
        } finally {
            uploads.release(id);
        }
        return Map.of();
    }
}
