package dev.sortie.pools.host;

import dev.sortie.model.Threads;
import dev.sortie.pool.Launch;
import dev.sortie.pool.NodePaths;
import dev.sortie.runner.ExecutionEnvironment;
import dev.sortie.runner.shell.AllowedFolders;
import dev.sortie.runner.shell.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * Checks on a host that the paths that a task names end where they may. That is done once before staging, which gives a
 * clear refusal, and again as each command starts, since a link may change while a task waits.
 */
final class PathChecks {
    private static final int REMEMBERED = 1000;

    private final Host host;
    private final Executor thread = Threads.pool("paths", 1);
    /** By run too, so that each run looks afresh. */
    private final Map<List<Object>, CompletableFuture<?>> known = new ConcurrentHashMap<>();

    PathChecks(Host host) {
        this.host = host;
    }

    /** What to run before the attempt's command, outside any container. Empty if it names no path. */
    String script(Launch launch) {
        List<String> mounted = launch.spec().environment().container().mounts().stream()
                .map(it -> it.substring(0, it.indexOf(':')))
                .toList();
        List<String> mountable = host.config().containers().allow().stream()
                .filter(it -> it.startsWith("/"))
                .toList();
        NodePaths named = launch.paths();
        return (named == null ? "" : new AllowedFolders(named.allowed()).check(named.paths(), NodePaths.KEY))
                + new AllowedFolders(mountable).check(mounted, "containers.allow");
    }

    /** Goes on from {@code ready}, and fails with {@link ExecutionEnvironment.Unrunnable} if a path leads elsewhere. */
    CompletableFuture<?> after(CompletableFuture<?> ready, Launch launch) {
        String script = script(launch);
        if (script.isEmpty()) {
            return ready;
        }
        known.values().removeIf(it -> it.isCompletedExceptionally() || (it.isDone() && known.size() > REMEMBERED));
        return ready.thenCompose(reached -> known.computeIfAbsent(
                List.of(launch.id().run(), script), key -> CompletableFuture.runAsync(() -> run(script), thread)));
    }

    private void run(String script) {
        try {
            host.ask(script);
        } catch (Session.Failed e) {
            throw new ExecutionEnvironment.Unrunnable("could not start: " + e.getMessage(), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
