package dev.sortie.client.flow;

import dev.sortie.client.Pull;
import dev.sortie.client.ReconnectPolicy;
import dev.sortie.client.SortieClient;
import dev.sortie.model.Hash;
import dev.sortie.model.Quantities;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskView;
import dev.sortie.model.api.Trials;
import dev.sortie.model.state.RunState;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A run that a program has started. */
public final class Submitted {
    private static final Duration POLL = Duration.ofSeconds(1);

    private final SortieClient client;
    private final RunId id;

    Submitted(SortieClient client, RunId id) {
        this.client = client;
        this.id = id;
    }

    /** The id by which the command line knows it. */
    public RunId id() {
        return id;
    }

    /** Waits for its end, however it ends, and passes on how it stands about once a second. */
    public RunView follow(Consumer<RunView> progress) {
        RunView now = client.await(id, POLL);
        var reconnect = new ReconnectPolicy(now, cause -> {});
        for (; ; now = reconnect.outlast(() -> client.await(id, POLL))) {
            progress.accept(now);
            if (now.state() != RunState.RUNNING) {
                return now;
            }
        }
    }

    /** Waits for its success, and for its outputs to reach the results folder. Any other end throws, with the first cause. */
    public Submitted await() {
        RunView ended = follow(now -> {});
        if (ended.state() != RunState.SUCCEEDED) {
            throw SortieException.conflict(id + " has ended as " + ended.state().label()
                    + client.failures(id).stream()
                            .findFirst()
                            .map(it -> ": " + it.tasks().get(0) + " "
                                    + it.failure().message() + "\n" + it.logEnd())
                            .orElse(""));
        }
        if (!new ReconnectPolicy(ended, cause -> {})
                .outlast(() -> Pull.complete(client, ended))
                .delivered()) {
            throw SortieException.conflict(id + " has succeeded, but " + String.join("; ", ended.problems()));
        }
        return this;
    }

    /** Cancels what has not ended. */
    public void cancel() {
        client.cancel(id, null);
    }

    /** A task's state, parameters, metrics and files. */
    public TaskView result(Task task) {
        if (!id.equals(task.experiment().run())) {
            throw new IllegalArgumentException(task.id() + " belongs to another run than " + id);
        }
        return client.task(id, task.id().toString()).view();
    }

    /** The last value of a task's numeric metric. */
    public double metric(Task task, String name) {
        Map<String, Value> metrics = result(task).metrics();
        return metrics.getOrDefault(name, Value.NULL)
                .number()
                .orElseThrow(() -> SortieException.notFound(task.id() + " has reported no number as '" + name + "'"
                        + Spelling.hint(name, metrics.keySet())));
    }

    /** The content of an output that is one file, or a folder of one. The caller closes the stream. */
    public InputStream open(Task.Output output) {
        List<Hash> files =
                new Tree(result(output.task()).outputs()).at(output.path()).hashes();
        if (files.size() != 1) {
            throw SortieException.notFound(output.task().id() + " has left " + Quantities.count(files.size(), "file")
                    + " as '" + output.path() + "', not one");
        }
        return client.download(files.get(0));
    }

    /** A row per path through its graph. */
    public Trials trials() {
        return client.trials(id);
    }

    /** Copies its saved outputs and results table into a folder. */
    public void pull(Path folder) {
        new Pull(client, client.run(id.text())).toFolder(folder);
    }
}
