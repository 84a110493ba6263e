package dev.sortie.cli;

import dev.sortie.cli.show.LogTail;
import dev.sortie.cli.show.Terminal;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.state.Counts;
import dev.sortie.model.state.RunState;
import dev.sortie.model.state.TaskState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Print tasks' logs. With several tasks, each line starts with its task's name.")
final class LogsVerb extends Verb {
    private static final Duration POLL = Duration.ofMillis(250);

    @Parameters(index = "0", arity = "0..1", paramLabel = "RUN", description = RUN_HELP)
    String run = "last";

    @Parameters(index = "1", arity = "0..1", paramLabel = "TASK", description = TASK_HELP)
    @Nullable
    String task;

    @Option(
            names = {"-f", "--follow"},
            description = "Keep printing until the tasks have ended.")
    boolean follow;

    @Option(
            names = "--attempt",
            paramLabel = "N",
            description = "Which attempt of a task, from 1 (default: the latest).")
    int attempt;

    @Override
    int execute(Terminal terminal) {
        RunView view = client.run(run);
        boolean single = client.tasks(view.id(), TaskQuery.of(task).first(2)).size() == 1;
        if (attempt != 0 && (!single || attempt < 0)) {
            throw SortieException.badInput(
                    "--attempt counts from 1, and needs one task, as in: sortie logs " + run + " train.4 --attempt 1");
        }
        LogTail.Style style = json ? LogTail.Style.JSON : single ? LogTail.Style.RAW : LogTail.Style.PREFIXED;
        var open = new LinkedHashMap<TaskId, LogTail>();
        var finished = new HashMap<String, BitSet>();
        for (Counts listed = Counts.NONE; ; view = client.await(view.id(), POLL)) {
            if (!view.counts().equals(listed) || !open.isEmpty()) {
                listed = view.counts();
                var started = new ArrayList<TaskId>();
                client.tasks(
                        view.id(),
                        single
                                ? TaskQuery.of(task)
                                : TaskQuery.of(
                                        task,
                                        TaskState.RUNNING,
                                        TaskState.SUCCEEDED,
                                        TaskState.CACHED,
                                        TaskState.FAILED,
                                        TaskState.CANCELLED),
                        it -> {
                            if (single || it.node() != null || it.state() == TaskState.RUNNING) {
                                started.add(it.task());
                            }
                        });
                RunId id = view.id();
                for (TaskId each : started) {
                    BitSet done = finished.computeIfAbsent(each.step(), it -> new BitSet());
                    if (!done.get(each.number())
                            && open.computeIfAbsent(each, it -> new LogTail(client, id, it, attempt, style, terminal))
                                    .drain(!follow)) {
                        done.set(each.number());
                        open.remove(each);
                    }
                }
            }
            boolean more =
                    follow && view.state() == RunState.RUNNING && (!open.isEmpty() || (!single && unfinished(view)));
            if (!more) {
                return DONE;
            }
        }
    }

    private boolean unfinished(RunView view) {
        return view.steps().stream()
                .filter(it -> task == null || it.name().equals(task))
                .anyMatch(it -> it.counts().ended() < it.counts().total());
    }
}
