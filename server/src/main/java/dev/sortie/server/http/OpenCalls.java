package dev.sortie.server.http;

import dev.sortie.server.access.Caller;
import dev.sortie.server.access.SignIn;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.eclipse.jetty.io.EndPoint;

/** The users' requests that are being answered. A download or an upload may last for hours, and ends with its caller's access. */
final class OpenCalls {
    private record Open(Caller caller, SignIn signIn, EndPoint connection) {}

    private final Map<Call, Open> open = new ConcurrentHashMap<>();

    void add(Call call) {
        if (call.caller.task() == null && !call.caller.equals(Caller.NOBODY)) {

            open.put(call, new Open(call.caller, call.signIn(), Requests.connection(call.context)));
        }
    }

    void remove(Call call) {
        open.remove(call);
    }

    /** Cuts off the requests and notebook connections of all who have lost a right, but not the request that took it. */
    void closeRevoked(Call cause) {
        open.forEach((call, it) -> {
            if (!call.equals(cause)
                    && cause.services()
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
        cause.services().notebooks().closeRevoked();
    }
}
