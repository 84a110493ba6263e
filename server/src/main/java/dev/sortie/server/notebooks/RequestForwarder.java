package dev.sortie.server.notebooks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.UpgradeProtocolHandler;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.proxy.ProxyHandler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.core.WebSocketComponents;
import org.eclipse.jetty.websocket.core.client.WebSocketCoreClient;
import org.eclipse.jetty.websocket.core.exception.UpgradeException;

/** Passes requests that have been let in on to a service, and its replies back. */
final class RequestForwarder extends ProxyHandler {
    /** The attribute of a request that holds the one made for it to the service. */
    private static final String FORWARDED = RequestForwarder.class.getName();

    private final TunnelHttpClient client;
    private final WebSocketCoreClient sockets;
    private final Runnable onMessage;

    /** {@code onMessage} hears of each WebSocket message from a user. */
    RequestForwarder(TunnelHttpClient client, Runnable onMessage) {
        this.client = client;
        this.onMessage = onMessage;
        sockets = new WebSocketCoreClient(client, new WebSocketComponents());
        // Jetty would otherwise look this machine's name up, for a header that is not sent.
        setViaHost("sortie");
    }

    /** Answers a request here, in plain text. */
    static boolean answer(Response response, Callback callback, int status, String text) {
        response.setStatus(status);
        response.getHeaders()
                .put(HttpHeader.CONTENT_TYPE, "text/plain; charset=utf-8")
                .put(HttpHeader.CACHE_CONTROL, "no-store")
                .put("X-Content-Type-Options", "nosniff");
        Content.Sink.write(response, true, text, callback);
        return true;
    }

    /** Ends what the service is doing for a request, if anything. */
    static void abort(Request request, Throwable cause) {
        if (request.getAttribute(FORWARDED) instanceof org.eclipse.jetty.client.Request forwarded) {
            var unused = forwarded.abort(cause);
        }
    }

    void relayWebSocket(Request request, Response response, Callback callback)
            throws IOException, InterruptedException {
        try {
            WebSocketRelay.open(sockets, request, response, callback, onMessage);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof UpgradeException refused && refused.getResponseStatusCode() >= 400) {
                answer(response, callback, refused.getResponseStatusCode(), "The service refused this WebSocket.");
            } else {
                notReady(response, callback, e);
            }
        }
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        // The proxy's start drops the handlers that it has no use for, and WebSockets need this one.
        client.getProtocolHandlers().put(new UpgradeProtocolHandler());
        addManaged(sockets);
    }

    @Override
    protected HttpClient newHttpClient() {
        return client;
    }

    @Override
    protected void configureHttpClient(HttpClient own) {
        super.configureHttpClient(own);
        own.setUserAgentField(null);
        own.setDefaultRequestContentType(null);
    }

    @Override
    protected HttpURI rewriteHttpURI(Request request) {
        return request.getHttpURI();
    }

    @Override
    protected org.eclipse.jetty.client.Request newProxyToServerRequest(Request request, HttpURI uri) {
        var forwarded = client.newRequest(TunnelHttpClient.uri("http", requireNonNull(uri.getPathQuery())))
                .method(request.getMethod());
        request.setAttribute(FORWARDED, forwarded);
        return forwarded;
    }

    /** A service sees the request as the user sent it. Some act on these headers by rewriting their own addresses. */
    @Override
    protected void addProxyHeaders(Request request, org.eclipse.jetty.client.Request forwarded) {}

    @Override
    protected void onServerToProxyResponseFailure(
            Request request,
            org.eclipse.jetty.client.Request forwarded,
            org.eclipse.jetty.client.Response reply,
            Response response,
            Callback callback,
            Throwable failure) {
        if (response.isCommitted()) {
            // Ending the reply normally would pass a part of it off as the whole.
            callback.failed(new Request.Handler.AbortException(failure));
        } else {
            response.reset();
            notReady(response, callback, failure);
        }
    }

    private static void notReady(Response response, Callback callback, Throwable failure) {
        String why = Optional.ofNullable(ExceptionUtils.throwableOfType(failure, TunnelHttpClient.Unreachable.class))
                .map(Throwable::getMessage)
                .orElse("nothing answers on its port");
        response.getHeaders().put("Refresh", "2");
        answer(response, callback, HttpStatus.SERVICE_UNAVAILABLE_503, "Not ready: " + why + ".");
    }
}
