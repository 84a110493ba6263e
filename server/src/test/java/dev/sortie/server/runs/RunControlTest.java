package dev.sortie.server.runs;

import static dev.sortie.server.TestServer.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.snapshot.Snapshot;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Reason;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.api.TaskView;
import dev.sortie.model.state.RunState;
import dev.sortie.model.state.TaskState;
import dev.sortie.server.TestServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RunControlTest {
    @RegisterExtension
    static final TestServer server = new TestServer("pools: {local: {cpus: 1}}");

    @Test
    void cancellingOneTaskStopsItAndSkipsWhatNeedsIt() {
        RunId run = server.experiment("steps: {a: {run: hold}, b: {after: a, run: ok}, c: {run: ok, priority: -1}}")
                .submit();
        until(() -> server.nodes.holding(run).equals(List.of("a.1")));

        server.api().cancel(run, "a");

        server.await(run);
        assertThat(server.api().tasks(run, TaskQuery.ALL))
                .extracting(TaskView::state)
                .containsExactlyInAnyOrder(TaskState.CANCELLED, TaskState.SKIPPED, TaskState.SUCCEEDED);
        assertThat(server.nodes.holding(run)).isEmpty();
    }

    @Test
    void aRetryRunsOnlyWhatDidNotSucceed() {
        RunId run = server.experiment("steps: {a: {run: ok}, b: {after: a, run: hold}, c: {after: b, run: ok}}")
                .submit();
        server.nodes.finish(run, "b.1", 3);
        assertThat(server.await(run).state()).isEqualTo(RunState.FAILED);
        assertThat(server.why(run, "b")).contains("exited with code 3");

        server.api().retry(run);
        server.nodes.finish(run, "b.1", 0);

        assertThat(server.await(run).state()).isEqualTo(RunState.SUCCEEDED);
        assertThat(server.nodes.started(run))
                .extracting(it -> it.task().id().toString())
                .containsExactly("a.1", "b.1", "b.1", "c.1");
        assertThatThrownBy(() -> server.api().retry(run)).hasMessageContaining("no failed, cancelled or skipped task");
    }

    @Test
    void aRaisedPriorityGoesFirst() {
        RunId run = server.experiment(
                        "steps: {first: {run: hold, priority: 9}, a: {run: ok, priority: 1}, b: {run: ok}}")
                .submit();
        until(() -> !server.nodes.holding(run).isEmpty());
        assertThat(server.api().why(run, "b").get(0).code()).isEqualTo(Reason.Code.RESOURCES);

        server.api().prioritize(run, "b", 5);
        server.nodes.finish(run, "first.1", 0);

        server.await(run);
        assertThat(server.nodes.started(run))
                .extracting(it -> it.task().id().step())
                .containsExactly("first", "b", "a");
    }

    @Test
    void aNewServerAdoptsARunningTaskAndDeliversItsOutput() {
        RunId run = server.experiment("steps: {s: {run: hold, outputs: o}}").submit();
        until(() -> server.api().run(run.text()).counts().running() == 1);

        server.stop();
        server.start();
        until(() -> server.api().task(run, "s").view().state() == TaskState.RUNNING);
        server.nodes.finish(run, "s.1", 0);

        assertThat(server.await(run).state()).isEqualTo(RunState.SUCCEEDED);
        assertThat(server.nodes.started(run))
                .singleElement()
                .satisfies(it ->
                        assertThat(server.read("out/s/o")).isEqualTo(it.id().toString()));
    }

    @Test
    void aRepeatedSubmissionChangesNothingAndAnotherPlanIsRefused() {
        var id = new RunId("twice-aaaaaa");
        TestServer.Draft draft = server.experiment("steps: {s: {run: ok}}");
        Snapshot snapshot = draft.snapshot(id);
        server.api().submit(id, snapshot, draft.submitter());
        server.await(id);

        assertThat(server.api().submit(id, snapshot, draft.submitter()).state()).isEqualTo(RunState.SUCCEEDED);
        assertThat(server.nodes.started(id)).hasSize(1);
        assertThatThrownBy(() -> server.api()
                        .submit(id, server.experiment("steps: {t: {run: ok}}").snapshot(id), draft.submitter()))
                .hasMessageContaining("another run already has the id");
    }
}
