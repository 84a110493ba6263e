package dev.sortie.server.app;

import dev.sortie.server.access.SignIn;
import dev.sortie.server.http.Call;
import dev.sortie.server.http.Requests;
import dev.sortie.server.principal.Principal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.jetty.io.EndPoint;

/** The users' requests that are being answered. A download or an upload may last for hours, and ends with its caller's access. */
final class RequestsInFlight {
    private record Open(Principal caller, SignIn signIn, EndPoint connection) {}

    private final Map<Call, Open> open = new ConcurrentHashMap<>();

    void add(Call call) {
        if (!(call.principal() instanceof Principal.RunningTask)) {
            open.put(
                    call,
                    new Open(
                            call.principal(),
                            SignIn.of(call.principal(), call.token),
                            Requests.connection(call.context)));
        }
    }

    void remove(Call call) {
        open.remove(call);
    }

    /** Cuts off the requests and notebook connections of all who have lost a right, but not the request that took it. */
    void closeRevoked(Call cause, ServerComponents components) {
        open.forEach((call, it) -> {
            if (!call.equals(cause)
                    && components
                            .sessions()
                            .holderOf(it.signIn())
                            .filter(now -> now.mayDoAllThat(it.caller()))
                            .isEmpty()) {
                // A call that has ended meanwhile no longer has its connection to itself.
                open.computeIfPresent(call, (same, still) -> {
                    still.connection().close();
                    return null;
                });
            }
        });
        components.notebooks().closeRevoked();
    }
}
