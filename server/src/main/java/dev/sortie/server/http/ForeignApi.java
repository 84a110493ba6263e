package dev.sortie.server.http;

import io.javalin.http.Context;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

/**
 * Another tool's routes, under a prefix. Each checks its own caller, and none is part of Sortie's API.
 *
 * @param token finds the token in a request
 * @param status the HTTP status that its clients get, given the one that Sortie's own would
 */
public record ForeignApi(String prefix, List<Route> routes, Function<Context, String> token, IntUnaryOperator status) {}
