package dev.sortie.pools.batch;

import dev.sortie.model.RunId;
import dev.sortie.runner.RunnerAttempt;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.remote.NodeFolder;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The attempts' logs in their role as claims. A job may read an attempt's line long after its end, so on the cluster a
 * log is only ever emptied, until its whole folder can go.
 */
final class AttemptClaims {
    private static final int PER_COMMAND = 500;

    private final NodeFolder site;
    private final Workspaces workspaces;
    private final Map<String, Integer> trackedIn = new HashMap<>();
    private final Map<RunId, String> newest = new HashMap<>();
    private final Set<RunnerAttempt> counted = new HashSet<>();

    AttemptClaims(NodeFolder site, Workspaces workspaces) {
        this.site = site;
        this.workspaces = workspaces;
    }

    /** Claims those that nobody has, and records that in the server's journal. */
    void withdraw(List<RunnerAttempt> attempts) throws IOException {
        for (int from = 0; from < attempts.size(); from += PER_COMMAND) {
            List<RunnerAttempt> some = attempts.subList(from, Math.min(attempts.size(), from + PER_COMMAND));
            site.run(new ShellScript().call(JobScript.runner(), "withdraw", JournalReader.SERVER, 0, idsAndLogs(some)));
        }
    }

    /** The ids of those that somebody has claimed. */
    List<String> taken(Collection<RunnerAttempt> attempts) throws IOException {
        return site.run(TaskQueue.functions().call("print_claimed", idsAndLogs(attempts)))
                .lines()
                .toList();
    }

    /** Attempts come in the order of their numbers. */
    void add(RunnerAttempt attempt) {
        if (workspaces.remote() && counted.add(attempt)) {
            trackedIn.merge(NodeFolder.logFolder(attempt.launch), 1, Integer::sum);
            newest.put(attempt.launch.id().run(), NodeFolder.logFolder(attempt.launch));
        }
    }

    void remove(RunnerAttempt attempt) {
        if (counted.remove(attempt)) {
            trackedIn.merge(NodeFolder.logFolder(attempt.launch), -1, Integer::sum);
        }
    }

    /** The call that removes the folders that no attempt will use again; empty if there are none. */
    ShellScript sweep() {
        List<String> past = trackedIn.entrySet().stream()
                .filter(it -> it.getValue() == 0 && !newest.containsValue(it.getKey()))
                .map(Map.Entry::getKey)
                .toList();
        past.forEach(trackedIn::remove);
        return past.isEmpty() ? new ShellScript() : new ShellScript().call("remove_log_folders", past);
    }

    void clear() {
        trackedIn.clear();
        newest.clear();
    }

    private List<String> idsAndLogs(Collection<RunnerAttempt> attempts) {
        return attempts.stream()
                .flatMap(it -> Stream.of(it.id(), workspaces.place(it.launch).log()))
                .toList();
    }
}
