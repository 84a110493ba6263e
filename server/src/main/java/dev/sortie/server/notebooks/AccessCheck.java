package dev.sortie.server.notebooks;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Outage;
import java.io.IOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.jetty.http.HttpCookie;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Lets only requests with a valid key through to a service, and ends those whose key has since stopped being valid. */
final class AccessCheck extends Handler.Wrapper {
    static final String KEY = "sortie_key";
    private static final Pattern KEY_IN_QUERY = Pattern.compile("(?<=[?&])" + KEY + "=(\\w*)&?");
    private static final String COOKIE = "sortie_";

    /** A request that is being answered, or a WebSocket that is open. */
    private record Admitted(String key, Request request, EndPoint connection) {}

    private final NotebookProxy.Target target;
    private final RequestForwarder forwarder;
    private final int port;
    private final boolean https;
    private final Set<Admitted> admitted = ConcurrentHashMap.newKeySet();

    /** {@code https} is whether users reach the server's {@code port} by HTTPS. */
    AccessCheck(NotebookProxy.Target target, RequestForwarder forwarder, int port, boolean https) {
        super(forwarder);
        this.target = target;
        this.forwarder = forwarder;
        this.port = port;
        this.https = https;
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback)
            throws IOException, InterruptedException {

        Matcher inQuery =
                KEY_IN_QUERY.matcher(requireNonNullElse(request.getHttpURI().getPathQuery(), ""));
        boolean linked = inQuery.find();
        List<String> keys = linked
                ? List.of(inQuery.group(1))
                : Request.getCookies(request).stream()
                        .filter(it -> it.getName().equals(COOKIE + port))
                        .map(HttpCookie::getValue)
                        .toList();
        String path = inQuery.replaceAll("").replaceFirst("[?&]$", "");
        if (!path.startsWith("/")) {
            return RequestForwarder.answer(
                    response, callback, HttpStatus.BAD_REQUEST_400, "A request must name a path.");
        }
        if (fromOtherOrigin(request)) {
            return RequestForwarder.answer(
                    response, callback, HttpStatus.FORBIDDEN_403, "Pages of other origins may not use this notebook.");
        }
        Request forwarded = forService(request, path);
        Optional<Admitted> visit;
        try {
            visit = admit(keys, forwarded);
        } catch (Outage e) {
            return RequestForwarder.answer(
                    response,
                    callback,
                    HttpStatus.SERVICE_UNAVAILABLE_503,
                    "The server can't check your key just now.");
        }
        if (visit.isEmpty()) {
            return RequestForwarder.answer(
                    response,
                    callback,
                    HttpStatus.FORBIDDEN_403,
                    "This is someone's notebook, and you have no key to it that is still valid. Its owner gets its address from 'sortie notebook ls' or the web interface.");
        }
        if (WebSocketRelay.isAskedFor(request)) {
            forwarder.relayWebSocket(forwarded, response, callback);
            return true;
        }
        Request.addCompletionListener(request, failure -> admitted.remove(visit.get()));
        if (linked && navigates(request)) {
            Response.addCookie(
                    response,
                    HttpCookie.build(COOKIE + port, visit.get().key())
                            .path("/")
                            .httpOnly(true)
                            .sameSite(HttpCookie.SameSite.LAX)
                            .secure(https)
                            .build());
            response.getHeaders().put(HttpHeader.LOCATION, path.replaceFirst("^[/\\\\]*", "/"));
            return RequestForwarder.answer(response, callback, HttpStatus.SEE_OTHER_303, "");
        }
        if (showsUse(request)) {
            target.used();
        }
        return forwarder.handle(forwarded, response, callback);
    }

    /** Closes the connections that were let in with a key that is no longer valid. */
    void closeRevoked() {
        List<Admitted> open;
        synchronized (this) {
            admitted.removeIf(it -> !it.connection().isOpen());
            open = List.copyOf(admitted);
        }
        Map<String, Boolean> valid = new HashMap<>();
        for (Admitted it : open) {
            if (!valid.computeIfAbsent(it.key(), target::admits) && admitted.remove(it)) {
                var cause = new IOException("its key is no longer valid");
                it.connection().close();
                RequestForwarder.abort(it.request(), cause);
            }
        }
    }

    /** The lock keeps a request from being checked before a revocation and listed only after the search that follows it. */
    private synchronized Optional<Admitted> admit(List<String> keys, Request request) {
        Optional<Admitted> visit = keys.stream()
                .filter(target::admits)
                .findFirst()
                .map(key -> new Admitted(
                        key,
                        request,
                        request.getConnectionMetaData().getConnection().getEndPoint()));
        visit.ifPresent(admitted::add);
        return visit;
    }

    /** The request without Sortie's keys, and with the service's own credentials. */
    private Request forService(Request request, String path) {
        HttpFields.Mutable headers = HttpFields.build(request.getHeaders(), EnumSet.of(HttpHeader.COOKIE));
        // Browsers send a host's cookies to all its ports, so those of other notebooks come too.
        String cookies = request.getHeaders().getValuesList(HttpHeader.COOKIE).stream()
                .flatMap(it -> Arrays.stream(it.split("; *")))
                .filter(it -> !it.startsWith(COOKIE) && !it.startsWith("username-"))
                .collect(Collectors.joining("; "));
        if (!cookies.isEmpty()) {
            headers.put(HttpHeader.COOKIE, cookies);
        }
        target.authorization().ifPresent(it -> headers.put(HttpHeader.AUTHORIZATION, it));
        HttpURI uri = HttpURI.build(request.getHttpURI()).pathQuery(path);
        return new Request.Wrapper(request) {
            @Override
            public HttpFields getHeaders() {
                return headers;
            }

            @Override
            public HttpURI getHttpURI() {
                return uri;
            }
        };
    }

    /** The cookie alone would not do, as another port of this host is the same site. */
    private static boolean fromOtherOrigin(Request request) {
        String origin = header(request, "Origin");
        return origin.isEmpty()
                ? header(request, "Sec-Fetch-Site").endsWith("-site")
                        && !(navigates(request)
                                && header(request, "Sec-Fetch-Dest").equals("document"))
                : !origin.replaceFirst("^https?://", "").equalsIgnoreCase(header(request, "Host"));
    }

    /** What a page reads by itself, as an open tab does all day, is no sign of a person. */
    private static boolean showsUse(Request request) {
        return navigates(request)
                || !request.getMethod().matches("GET|HEAD")
                || (header(request, "Referer") + header(request, "Sec-Fetch-Mode")).isEmpty();
    }

    private static boolean navigates(Request request) {
        return request.getMethod().equals("GET") && header(request, "Accept").startsWith("text/html");
    }

    private static String header(Request request, String name) {
        return String.join("; ", request.getHeaders().getValuesList(name));
    }
}
