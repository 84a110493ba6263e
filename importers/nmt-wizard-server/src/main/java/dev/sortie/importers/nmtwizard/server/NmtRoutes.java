package dev.sortie.importers.nmtwizard.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.files.Build;
import dev.sortie.files.Disk;
import dev.sortie.importers.nmtwizard.NmtSteps;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.model.api.NmtLaunch;
import dev.sortie.server.app.ServerComponents;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.http.Route;
import dev.sortie.server.http.Route.Who;
import io.javalin.http.Context;
import io.javalin.http.UploadedFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes that nmt-wizard's client calls. */
final class NmtRoutes {
    private static final int DONE = 200;

    private final Supplier<ServerComponents> server;

    NmtRoutes(Supplier<ServerComponents> server) {
        this.server = server;
    }

    /** A token comes as the user or the password of HTTP Basic, so that it can be part of a URL. */
    static String token(Context context) {
        String header = requireNonNullElse(context.header("Authorization"), "");
        if (!header.matches("(?i)Basic +[A-Za-z0-9+/]+=*")) {
            return header.replaceFirst("(?i)^Bearer +", "");
        }
        try {
            return Stream.of(new String(Base64.getDecoder().decode(header.replaceFirst("\\S+ +", "")), UTF_8)
                            .split(":", 2))
                    .max(Comparator.comparing(String::length))
                    .orElse("");
        } catch (IllegalArgumentException notBase64) {
            return "";
        }
    }

    List<Route> all() {
        var routes = new ArrayList<Route>();
        BiConsumer<String, Route.Handler> add = (where, handler) -> Stream.of(where.split(" ")[0].split(","))
                .forEach(method -> routes.add(Route.of(
                        method + " /" + NmtSteps.PREFIX + where.split(" ")[1], Who.USER, Map.class, "", handler)));
        add.accept("GET /status", it -> Map.of("status", "running", "name", "sortie", "version", Build.version()));
        add.accept("GET /version", it -> text(it, out -> out.write(("sortie " + Build.version()).getBytes(UTF_8))));
        addServices(add);
        addTasks(add);
        return routes;
    }

    private void addServices(BiConsumer<String, Route.Handler> add) {
        add.accept("GET /service/list", it -> services(it).list(flag(it, "minimal"), flag(it, "all")));
        add.accept("GET /service/describe/{service}", it -> services(it).options(it.named("service")));
        add.accept(
                "GET,POST /service/check/{service}", it -> services(it).check(it.named("service"), it.context.body()));
        add.accept(
                "GET /service/configs/{service}",
                it -> Json.read(services(it).configuration(it.named("service")), JsonNode.class));
        add.accept("POST /service/configs/{service}", it -> {
            services(it).configure(it.named("service"), field(it, "config"));
            return it.target.equals("_base") ? Map.of("message", "the defaults are changed") : "ok";
        });
        Map.of(
                        "stop/{service}",
                        true,
                        "restart/{service}",
                        false,
                        "disable/{service}/{resource}",
                        true,
                        "enable/{service}/{resource}",
                        false)
                .forEach((path, drain) -> add.accept("GET /service/" + path, it -> {
                    services(it)
                            .drain(
                                    it.named("service"),
                                    it.context.pathParamMap().get("resource"),
                                    drain,
                                    drain ? it.context.queryParam("message") : null);
                    return "ok";
                }));
    }

    private void addTasks(BiConsumer<String, Route.Handler> add) {
        add.accept("POST /task/launch/{service}", this::launch);
        add.accept("GET /task/status/{task}", it -> {
            Map<String, Object> status = tasks(it).status(it.named("task"));
            Optional.ofNullable(it.context.queryParam("fields"))
                    .ifPresent(fields -> status.keySet().retainAll(List.of(fields.split(","))));
            return status;
        });
        add.accept(
                "GET /task/list/{pattern}",
                it -> tasks(it)
                        .list(
                                it.named("pattern"),
                                it.context.queryParam("service"),
                                it.context.queryParam("status"),
                                flag(it, "with_parent")));
        add.accept(
                "GET /task/terminate/{task}",
                it -> Map.of(
                        "message",
                        tasks(it)
                                .terminate(
                                        it.named("task"),
                                        requireNonNullElse(it.context.queryParam("phase"), "aborted"))));
        add.accept("DELETE /task/{task}", it -> Map.of("message", tasks(it).delete(it.named("task"))));
        add.accept("GET,PUT /task/beat/{task}", this::beat);
        add.accept("GET /task/log/{task}", it -> text(it, out -> tasks(it).writeLog(it.named("task"), out)));
        add.accept("POST,PATCH /task/log/{task}", it -> {
            boolean append = it.context.method().name().equals("PATCH");
            tasks(it).putLog(it.named("task"), it.context.bodyInputStream(), append);
            return append && it.context.queryParam("duration") != null ? beat(it) : DONE;
        });
        add.accept("POST /task/stat/{task}", it -> put(it, "statistics.json"));
        for (String start : List.of("/task/file", "/file")) {
            add.accept("POST " + start + "/{task}/<path>", it -> put(it, it.context.pathParam("path")));
            add.accept("GET " + start + "/{task}/<path>", it -> {
                Files.copy(tasks(it).file(it.named("task"), it.context.pathParam("path")), it.reply(Route.BYTES));
                return null;
            });
        }
    }

    private Object launch(Call call) throws IOException {
        call.require(Who.MEMBER);
        server.get().room().require();
        RunId id = RunId.generate("nmt", new SecureRandom());
        server.get()
                .uploads()
                .checkRoom(id, call.principal(), call.context.req().getContentLengthLong());
        var request = new NmtLaunch(
                call.named("service"), field(call, "content"), null, call.context.formParam("entity_owner"));
        var files = new ArrayList<Tree.Entry>();
        for (var part : call.context.uploadedFileMap().entrySet()) {
            UploadedFile file = part.getValue().get(0);
            try (InputStream in = file.content()) {
                files.add(new Tree.Entry(
                        part.getKey(), server.get().uploads().lease(id).add(in), file.size(), 0644));
            }
        }
        List<String> lines = NmtLauncher.launch(server.get(), call.principal(), id, request, new Tree(files))
                .tasks();
        server.get().accounts().audit(call.principal().name(), "submit run", id.text());
        return lines.size() == 1 ? lines.get(0) : lines;
    }

    private Object beat(Call call) {
        tasks(call)
                .beat(
                        call.named("task"),
                        call.context.queryParam("duration") == null ? null : Requests.number(call.context, "duration"),
                        call.context.queryParam("container_id"));
        return DONE;
    }

    private Object put(Call call, String path) throws IOException {
        tasks(call).putFile(call.named("task"), path, call.context.bodyInputStream());
        return DONE;
    }

    private static @Nullable Object text(Call call, Disk.Content content) throws IOException {
        content.writeTo(call.reply("text/plain; charset=utf-8"));
        return null;
    }

    private static String field(Call call, String name) {
        return Optional.ofNullable(call.context.formParam(name))
                .orElseThrow(
                        () -> SortieException.badInput("missing " + name + " in request; send it as a form field"));
    }

    /** Python's client writes True. */
    private static boolean flag(Call call, String name) {
        return requireNonNullElse(call.context.queryParam(name), "").matches("(?i)true|1");
    }

    private NmtServices services(Call call) {
        return new NmtServices(server.get(), call.principal());
    }

    private NmtTasks tasks(Call call) {
        return new NmtTasks(server.get(), call.principal());
    }
}
