package dev.sortie.pools.batch;

import dev.sortie.model.Resources;
import dev.sortie.model.RunId;
import dev.sortie.pool.Launch;
import dev.sortie.runner.Orders;
import dev.sortie.runner.RunnerAttempt;
import dev.sortie.runner.shell.ShellScript;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The attempts that wait on the cluster's disk. They are written in files that never change, named so that jobs serve
 * them in the order of their {@link Launch.Standing}; {@code allocation.sh} gives the format.
 */
final class TaskQueue {
    private static final int PER_FILE = 128;

    /** One attempt's line. */
    record Entry(RunnerAttempt attempt, String log, Orders.Offer order) {}

    private static final class Segment {
        final Resources kind;
        final String name;
        final Set<RunnerAttempt> unclaimed = new HashSet<>();

        Segment(Resources kind, String name) {
            this.kind = kind;
            this.name = name;
        }

        String path() {
            return "queue/" + Packing.key(kind) + "/" + name;
        }
    }

    private record Group(Resources kind, Launch.QueueRank standing, RunId run) {}

    private final Map<Resources, TreeMap<String, Segment>> kinds = new HashMap<>();
    private final Map<RunnerAttempt, Segment> places = new HashMap<>();
    private final List<String> spent = new ArrayList<>();
    private final Map<String, Long> turns = new HashMap<>();

    /** Returns the calls that write the entries. They count as queued from now on. */
    ShellScript add(List<Entry> entries) {
        var script = new ShellScript();
        entries.stream()
                .collect(Collectors.groupingBy(
                        it -> new Group(
                                kind(it.attempt()),
                                it.attempt().launch.queueRank(),
                                it.attempt().launch.id().run()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .forEach((group, all) -> {
                    for (int from = 0; from < all.size(); from += PER_FILE) {
                        write(group, all.subList(from, Math.min(all.size(), from + PER_FILE)), script);
                    }
                });
        return script;
    }

    /** An attempt has been claimed or withdrawn. */
    void remove(RunnerAttempt attempt) {
        Segment segment = places.remove(attempt);
        if (segment != null && segment.unclaimed.remove(attempt) && segment.unclaimed.isEmpty()) {
            spent.add(segment.path());
            kinds.computeIfPresent(segment.kind, (kind, segments) -> {
                segments.remove(segment.name);
                return segments.isEmpty() ? null : segments;
            });
        }
    }

    boolean holds(RunnerAttempt attempt) {
        return places.containsKey(attempt);
    }

    /** The files that hold attempts which are yet to be claimed. */
    List<String> paths() {
        return kinds.values().stream()
                .flatMap(it -> it.values().stream())
                .map(Segment::path)
                .toList();
    }

    Set<RunnerAttempt> unclaimed() {
        return places.keySet();
    }

    /** The kinds that have tasks queued. {@code coming} tells how many more are being staged. */
    List<JobPlanner.Waiting> waiting(ToIntFunction<Resources> coming) {
        return kinds.entrySet().stream()
                .map(kind -> new JobPlanner.Waiting(
                        kind.getKey(),
                        coming.applyAsInt(kind.getKey())
                                + kind.getValue().values().stream()
                                        .mapToInt(it -> it.unclaimed.size())
                                        .sum(),
                        kind.getValue().firstKey()))
                .toList();
    }

    /** The runs that have tasks queued, by kind. */
    Map<Resources, Set<RunId>> runs() {
        return kinds.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        kind -> kind.getValue().values().stream()
                                .map(it -> it.unclaimed
                                        .iterator()
                                        .next()
                                        .launch
                                        .id()
                                        .run())
                                .collect(Collectors.toSet())));
    }

    /** The call that removes the files in which nothing is left to claim; empty if there are none. */
    ShellScript sweep() {
        ShellScript script = spent.isEmpty() ? new ShellScript() : new ShellScript().call("rm", "-f", spent);
        spent.clear();
        return script;
    }

    /** A script whose reply {@link #restore} takes. */
    static ShellScript list() {
        return functions().call("list_queue");
    }

    static ShellScript functions() {
        return ShellScript.of(TaskQueue.class, "queue.sh");
    }

    /** Starts over from what is on the disk. {@code offered} finds an attempt that is believed to be unclaimed. */
    void restore(String listing, Function<String, @Nullable RunnerAttempt> offered) {
        kinds.clear();
        places.clear();
        for (String file : listing.split("(?m)^(?=queue/)")) {
            List<String> lines = file.lines().toList();
            if (lines.isEmpty() || !lines.get(0).matches("queue/\\w+/\\d+\\.\\d+\\.[\\w-]+")) {
                continue;
            }
            List<RunnerAttempt> attempts =
                    lines.stream().skip(1).map(offered).filter(Objects::nonNull).toList();
            if (attempts.isEmpty() || !lines.get(0).startsWith("queue/" + Packing.KEY_START)) {
                spent.add(lines.get(0));
            } else {
                String name = lines.get(0).substring(lines.get(0).lastIndexOf('/') + 1);
                register(kind(attempts.get(0)), name, attempts);
                turns.merge(attempts.get(0).launch.queueRank().line(), turn(name), Math::max);
            }
        }
    }

    static Resources kind(RunnerAttempt attempt) {
        return attempt.launch.resources();
    }

    private void write(Group group, List<Entry> entries, ShellScript script) {
        long now = kinds.values().stream()
                .mapToLong(it -> turn(it.firstKey()))
                .min()
                .orElse(0);
        turns.values().removeIf(it -> kinds.isEmpty() || it < now);
        long length = Math.max(1, entries.size() * 100L / group.standing().weight());
        long turn = turns.merge(group.standing().line(), now + length, (last, first) -> Math.max(last + length, first));
        String name = String.format(
                Locale.ROOT,
                "%08d.%012d.%s",
                10_000_000 - group.standing().priority(),
                turn,
                entries.get(0).attempt().launch.id());
        var text = new StringBuilder();
        String base = null;
        for (Entry entry : entries) {
            if (!entry.order().base().equals(base)) {
                base = entry.order().base();
                text.append("-\t-\t").append(base).append('\n');
            }
            text.append(entry.attempt().launch.id())
                    .append('\t')
                    .append(entry.log())
                    .append('\t')
                    .append(entry.order().run())
                    .append('\n');
        }
        String path = register(
                        group.kind(), name, entries.stream().map(Entry::attempt).toList())
                .path();
        script.call("publish", path, text);
    }

    private Segment register(Resources kind, String name, List<RunnerAttempt> attempts) {
        var segment = new Segment(kind, name);
        segment.unclaimed.addAll(attempts);
        attempts.forEach(it -> places.put(it, segment));
        kinds.computeIfAbsent(kind, it -> new TreeMap<>()).put(name, segment);
        return segment;
    }

    private static long turn(String name) {
        return Long.parseLong(name.split("\\.")[1]);
    }
}
