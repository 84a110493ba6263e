package dev.sortie.server.http;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sortie.files.Build;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import dev.sortie.model.api.ApiError;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes the routes, and the records that they take and give, as OpenAPI 3.1. */
public final class OpenApi {
    private final Map<String, Object> schemas = new TreeMap<>();

    private OpenApi() {}

    public static Map<String, Object> of(List<Route> routes) {
        var api = new OpenApi();
        var paths = new TreeMap<String, Map<String, Object>>();
        routes.forEach(route -> paths.computeIfAbsent(route.path(), it -> new TreeMap<>())
                .put(route.method().name().toLowerCase(Locale.ROOT), api.operation(route)));
        return Map.of(
                "openapi",
                "3.1.0",
                "info",
                Map.of("title", "Sortie", "version", Build.version()),
                "paths",
                paths,
                "components",
                Map.of(
                        "schemas",
                        api.schemas,
                        "securitySchemes",
                        Map.of("token", Map.of("type", "http", "scheme", "bearer"))));
    }

    private Map<String, Object> operation(Route route) {
        var operation = new LinkedHashMap<String, Object>();
        operation.put("summary", route.summary());
        operation.put("x-allowed", route.who());
        operation.put("security", route.who() == Route.Who.ANYONE ? List.of() : List.of(Map.of("token", List.of())));
        operation.put(
                "parameters",
                Stream.of(
                                Pattern.compile("\\{(\\w+)}")
                                        .matcher(route.path())
                                        .results()
                                        .map(it -> parameter(it.group(1), "path")),
                                route.query().stream().map(it -> parameter(it, "query")),
                                Stream.ofNullable(route.action())
                                        .map(it -> parameter(IdempotencyCache.HEADER, "header")))
                        .flatMap(it -> it)
                        .toList());
        if (route.body() != null) {
            operation.put("requestBody", Map.of("required", true, "content", content(route.body())));
        }
        operation.put(
                "responses",
                Map.of(
                        "200",
                        Map.of("description", "Done", "content", content(route.reply())),
                        "default",
                        Map.of("description", "A failure", "content", content(ApiError.class))));
        return operation;
    }

    private static Map<String, Object> parameter(String name, String where) {
        return Map.of("name", name, "in", where, "required", where.equals("path"), "schema", Map.of("type", "string"));
    }

    private Map<String, Object> content(Object kind) {
        if (kind instanceof Route.Lines lines) {
            return Map.of(Route.LINES, Map.of("schema", schema(lines.each())));
        }
        return kind instanceof Type type
                ? Map.of("application/json", Map.of("schema", schema(type)))
                : Map.of(kind.toString(), Map.of());
    }

    private Map<String, Object> schema(Type type) {
        if (type instanceof ParameterizedType generic) {
            Type[] inner = generic.getActualTypeArguments();
            return inner.length == 2
                    ? Map.of("type", "object", "additionalProperties", schema(inner[1]))
                    : Map.of("type", "array", "items", schema(inner[0]));
        }
        Class<?> plain = (Class<?>) type;
        if (plain == byte[].class) {
            return Map.of("type", "string", "contentEncoding", "base64");
        }
        if (plain.isArray()) {
            return Map.of("type", "array", "items", schema(plain.getComponentType()));
        }
        if (plain.isEnum()) {
            return Map.of("type", "string", "enum", List.of(plain.getEnumConstants()));
        }
        if (plain == Value.class || plain == Map.class) {
            return Map.of();
        }
        if (!plain.isRecord()
                || List.of(Hash.class, RunId.class, TaskId.class, AttemptId.class)
                        .contains(plain)) {
            return Map.of(
                    "type",
                    switch (plain.getSimpleName().toLowerCase(Locale.ROOT)) {
                        case "int", "integer", "long" -> "integer";
                        case "double", "bigdecimal" -> "number";
                        case "boolean" -> "boolean";
                        default -> "string";
                    });
        }
        String name = plain.getName().replaceAll(".*\\.", "").replace('$', '.');
        var properties = new LinkedHashMap<String, Object>();
        var required = new ArrayList<String>();
        if (schemas.putIfAbsent(name, Map.of("type", "object", "properties", properties, "required", required))
                == null) {
            describe(plain, properties, required);
        }
        return Map.of("$ref", "#/components/schemas/" + name);
    }

    private void describe(Class<?> record, Map<String, Object> properties, List<String> required) {
        Stream<Method> computed = Arrays.stream(record.getDeclaredMethods())
                .filter(it -> it.isAnnotationPresent(JsonProperty.class))
                .sorted(Comparator.comparing(Method::getName));
        for (Method part : Stream.concat(
                        Arrays.stream(record.getRecordComponents()).map(RecordComponent::getAccessor), computed)
                .distinct()
                .toList()) {
            if (part.isAnnotationPresent(JsonUnwrapped.class)) {
                describe(part.getReturnType(), properties, required);
                continue;
            }
            String key = Optional.ofNullable(part.getAnnotation(JsonProperty.class))
                    .map(JsonProperty::value)
                    .filter(it -> !it.isEmpty())
                    .orElseGet(() -> part.getName().replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT));
            properties.put(key, schema(part.getGenericReturnType()));
            if (!part.getAnnotatedReturnType().isAnnotationPresent(Nullable.class)) {
                required.add(key);
            }
        }
    }
}
