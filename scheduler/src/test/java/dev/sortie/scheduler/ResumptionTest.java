package dev.sortie.scheduler;

import static dev.sortie.scheduler.Plans.step;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.WorkspaceRestarts;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResumptionTest extends Rig {
    private static Node node(String name, String site, String closed) {
        return new Node(name, 1, 1L << 30, List.of(), false, site, 1L << 30, List.of(), true, closed, Node.Rules.NONE);
    }

    /** A task fails on "n" while "m", which a new task would get, is busy and then free. */
    private RunId failOnSecondNode(String firstSite) {
        pool(node("m", firstSite, null), node("n", "site of n", null));
        submit(step("other"));
        Attempt other = pass().get(0);
        RunId run = submit(step("s").resuming().retries(1));
        Attempt first = pass().get(0);
        assertThat(first.node()).isEqualTo("n");
        start(first);
        end(other, null, 1000);
        end(first, Failure.Kind.EXIT, 1000);
        return run;
    }

    @Test
    void aRetryReturnsToItsWorkspace() {
        RunId run = failOnSecondNode("site of m");
        Attempt retry = pass().get(0);
        assertThat(retry.node()).isEqualTo("n");
        start(retry);
        pass();
        assertThat(store.runs.get(run).restarts().moves()).isEmpty();
    }

    @Test
    void aRetryByHandReturnsToItToo() {
        RunId run = failOnSecondNode("site of m");
        Attempt retry = pass().get(0);
        TaskGraph graph = scheduler.progress(run).orElseThrow().graph();
        end(retry, Failure.Kind.EXIT, 1000);
        pass();
        scheduler.restore(store.load(run, graph), now);
        scheduler.retry(run);
        assertThat(pass()).extracting(Attempt::node).containsExactly("n");
    }

    @Test
    void itWaitsForADrainedNodeAndThenSaysThatItStartedOver() {
        RunId run = failOnSecondNode("site of m");
        pool(node("m", "site of m", null), node("n", "site of n", "it is drained"));
        assertThat(awake(LOST_AFTER / 2)).isEmpty();
        assertThat(scheduler.explainer().pending(run, new TaskId("s", 1), now).reason())
                .contains("n can't be used: it is drained");
        Attempt retry = awake(LOST_AFTER).get(0);
        start(retry);
        pass();
        assertThat(store.runs.get(run).restarts().moves())
                .containsExactly(new WorkspaceRestarts.Move(retry.task(), "n", "m"));
    }

    @Test
    void itDoesNotWaitForANodeThatHasLeftThePool() {
        failOnSecondNode("site of m");
        pool(node("m", "site of m", null));
        assertThat(pass()).extracting(Attempt::node).containsExactly("m");
    }

    @Test
    void anyNodeWillDoWhereAllShareTheirWorkspaces() {
        failOnSecondNode("site of n");
        assertThat(pass()).extracting(Attempt::node).containsExactly("m");
    }
}
