package dev.sortie.pools.batch;

import dev.sortie.model.RunId;
import dev.sortie.model.Shell;
import dev.sortie.runner.RunnerAttempt;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.remote.NodeFolder;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The attempts' logs in their role as claims. A job may read an attempt's line long after its end, so on the cluster a
 * log is only ever emptied, until its whole folder can go.
 */
final class Claims {
    private static final int PER_COMMAND = 500;

    private final NodeFolder site;
    private final Workspaces workspaces;
    private final Map<String, Integer> trackedIn = new HashMap<>();
    private final Map<RunId, String> newest = new HashMap<>();
    private final Set<RunnerAttempt> counted = new HashSet<>();

    Claims(NodeFolder site, Workspaces workspaces) {
        this.site = site;
        this.workspaces = workspaces;
    }

    /** Claims those that nobody has, and records that in the server's journal. */
    void withdraw(List<RunnerAttempt> attempts) throws IOException {
        for (int from = 0; from < attempts.size(); from += PER_COMMAND) {
            site.run(JobScript.runner() + "withdraw " + Journals.SERVER + " 0 "
                    + attempts.subList(from, Math.min(attempts.size(), from + PER_COMMAND)).stream()
                            .map(it -> it.launch.id() + " "
                                    + Shell.quote(workspaces.place(it.launch).log()))
                            .collect(Collectors.joining(" ")));
        }
    }

    /** The ids of those that somebody has claimed. */
    List<String> taken(Collection<RunnerAttempt> attempts) throws IOException {
        return site.run(attempts.stream()
                                .map(it -> "[[ ! -e "
                                        + Shell.quote(
                                                workspaces.place(it.launch).log()) + " ]] || echo " + it.launch.id()
                                        + "\n")
                                .collect(Collectors.joining())
                        + "true")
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

    /** A script that removes the folders that no attempt will use again. Each goes in one move, and then can't be claimed in. */
    String sweep() {
        List<String> past = trackedIn.entrySet().stream()
                .filter(it -> it.getValue() == 0 && !newest.containsValue(it.getKey()))
                .map(Map.Entry::getKey)
                .toList();
        past.forEach(trackedIn::remove);
        return past.stream()
                .map(it -> "{ mv " + it + " " + it + ".gone && rm -rf " + it + ".gone; } 2>/dev/null\n")
                .collect(Collectors.joining());
    }

    void clear() {
        trackedIn.clear();
        newest.clear();
    }
}
