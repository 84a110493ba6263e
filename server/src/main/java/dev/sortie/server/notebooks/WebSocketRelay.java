package dev.sortie.server.notebooks;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.core.CloseStatus;
import org.eclipse.jetty.websocket.core.CoreSession;
import org.eclipse.jetty.websocket.core.Frame;
import org.eclipse.jetty.websocket.core.FrameHandler;
import org.eclipse.jetty.websocket.core.OpCode;
import org.eclipse.jetty.websocket.core.client.CoreClientUpgradeRequest;
import org.eclipse.jetty.websocket.core.client.WebSocketCoreClient;
import org.eclipse.jetty.websocket.core.server.Handshaker;

/** Joins a user's WebSocket to one on the service, frame by frame. When either ends, so does the other. */
final class WebSocketRelay {
    private static final Handshaker HANDSHAKER = Handshaker.newInstance();
    private static final int HANDSHAKE_SECONDS = 120;
    private static final Duration CLOSING_TIME = Duration.ofSeconds(10);
    private static final int BUFFER_BYTES = 64 * 1024;

    private final CompletableFuture<CoreSession> user = new CompletableFuture<>();
    private final CompletableFuture<CoreSession> service = new CompletableFuture<>();

    private WebSocketRelay() {}

    static boolean isAskedFor(Request request) {
        return HANDSHAKER.isWebSocketUpgradeRequest(request);
    }

    /**
     * The service is asked first, since it chooses the subprotocol and may refuse.
     *
     * @param onMessage hears of the user's messages, but not of pings, pongs and the close
     * @throws ExecutionException if the service did not accept; nothing has been answered then
     */
    static void open(
            WebSocketCoreClient client, Request request, Response response, Callback callback, Runnable onMessage)
            throws IOException, InterruptedException, ExecutionException {
        var relay = new WebSocketRelay();
        var upgrade = CoreClientUpgradeRequest.from(
                client,
                TunnelHttpClient.uri("ws", request.getHttpURI().getPathQuery()),
                new Side(relay.service, relay.user, () -> {}));
        upgrade.headers(headers -> request.getHeaders().stream()
                .filter(it ->
                        !it.getLowerCaseName().matches("connection|upgrade|sec-websocket-(key|version|extensions)"))
                .forEach(headers::add));

        upgrade.timeout(HANDSHAKE_SECONDS, TimeUnit.SECONDS);
        CoreSession accepted = client.connect(upgrade).get();
        Request.addCompletionListener(request, failure -> {
            if (failure != null || response.getStatus() != 101) {
                accepted.abort();
            }
        });
        boolean answered = HANDSHAKER.upgradeRequest(
                (asked, answer, unused) -> {
                    answer.setExtensions(List.of());
                    if (accepted.getNegotiatedSubProtocol() != null) {
                        answer.setAcceptedSubProtocol(accepted.getNegotiatedSubProtocol());
                    }
                    return new Side(relay.user, relay.service, onMessage);
                },
                request,
                response,
                callback,
                client.getWebSocketComponents(),
                null);
        if (!answered) {
            Response.writeError(request, response, callback, 400);
        }
    }

    /** Reads from one session once both are open, and takes the next frame only when the last has been passed on. */
    private record Side(CompletableFuture<CoreSession> own, CompletableFuture<CoreSession> other, Runnable onMessage)
            implements FrameHandler {
        @Override
        public void onOpen(CoreSession session, Callback callback) {
            session.setIdleTimeout(Duration.ZERO);
            session.setInputBufferSize(BUFFER_BYTES);
            callback.succeeded();
            own.complete(session);
            var unused = other.thenRun(session::demand);
        }

        @Override
        public void onFrame(Frame frame, Callback callback) {
            CoreSession to = other.join();
            if (frame.getOpCode() == OpCode.CLOSE) {
                to.setIdleTimeout(CLOSING_TIME);
                to.close(CloseStatus.getCloseStatus(frame), Callback.from(callback::succeeded));
                return;
            }
            if (frame.isDataFrame()) {
                onMessage.run();
            }
            to.sendFrame(
                    new Frame(frame.getOpCode(), frame.isFin(), frame.getPayload()),
                    Callback.from(
                            () -> {
                                callback.succeeded();
                                own.join().demand();
                            },
                            callback::failed),
                    false);
        }

        @Override
        public void onError(Throwable cause, Callback callback) {
            // Jetty closes the session next, which ends the other one.
            callback.succeeded();
        }

        @Override
        public void onClosed(CloseStatus status, Callback callback) {
            var unused = other.thenAccept(session -> {
                if (session.isOutputOpen()) {
                    session.abort();
                }
            });
            callback.succeeded();
        }
    }
}
