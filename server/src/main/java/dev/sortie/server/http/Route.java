package dev.sortie.server.http;

import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One route: who may use it, and what the OpenAPI document says of it.
 *
 * @param action what the audit log calls it, or null if it changes nothing that a user would notice
 * @param reply a type of JSON, {@link Lines}, or else the name of a content type
 * @param withdraws whether it can take someone's access away
 */
public record Route(
        HandlerType method,
        String path,
        Who who,
        String summary,
        Handler handler,
        @Nullable String action,
        List<String> query,
        @Nullable Object body,
        Object reply,
        boolean withdraws) {
    static final String API = "/api/v1";
    public static final String BYTES = "application/octet-stream";
    public static final String LINES = "application/x-ndjson";

    /** An admin may use every route, and a task's token only those of {@link #TASK_READER} and {@link #TASK}. */
    public enum Who {
        ANYONE,
        USER,
        /** Of any team. */
        MEMBER,
        /** Of the run's team, in any role. */
        RUN_READER,
        /** The same, or the task itself. */
        TASK_READER,
        RUN_MEMBER,
        /** The same, or the task itself. */
        TASK,
        /** The member who submitted the run. */
        RUN_USER,
        ADMIN
    }

    /** A reply with one JSON document of a type per line. */
    public record Lines(Class<?> each) {}

    /** Returns the value to reply with, or null if it has replied itself. */
    public interface Handler {
        @Nullable
        Object handle(Call call) throws IOException, InterruptedException;
    }

    /** {@code where} is a method and a path below the API's, with the query's names after question marks. */
    public static Route of(String where, Who who, Object reply, String summary, Handler handler) {
        List<String> words = List.of(where.split("[ ?]"));
        String path = words.get(1).startsWith("//") ? words.get(1).substring(1) : API + words.get(1);
        return new Route(
                HandlerType.findOrCreate(words.get(0)),
                path,
                who,
                summary,
                handler,
                null,
                words.subList(2, words.size()),
                null,
                reply,
                false);
    }

    public Route taking(Object type) {
        return new Route(method, path, who, summary, handler, action, query, type, reply, withdraws);
    }

    public Route audited(String name) {
        return new Route(method, path, who, summary, handler, name, query, body, reply, withdraws);
    }

    public Route withdrawing() {
        return new Route(method, path, who, summary, handler, action, query, body, reply, true);
    }
}
