package dev.sortie.scheduler.attempts;

import dev.sortie.model.TaskId;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Change;
import dev.sortie.model.state.Node;
import dev.sortie.model.state.PoolSnapshot;
import dev.sortie.model.state.WorkspaceRestarts;
import dev.sortie.scheduler.state.ActiveRun;
import dev.sortie.scheduler.state.Capacity;
import dev.sortie.scheduler.state.Lane;
import dev.sortie.scheduler.state.NodeLoad;
import dev.sortie.scheduler.state.ReadyQueue;
import dev.sortie.scheduler.state.WorkspaceLocation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Keeps a task with {@code workspace: resume} to the node that has its workspace, for as long as that node may be had. */
public final class Resumption {
    private final ReadyQueue queue;
    private final Capacity capacity;
    private final Outbox outbox;

    Resumption(ReadyQueue queue, Capacity capacity, Outbox outbox) {
        this.queue = queue;
        this.capacity = capacity;
        this.outbox = outbox;
    }

    /** Notes where an attempt that counts has started, and records it if that is not where its task had left off. */
    void started(ActiveRun run, Attempt attempt) {
        WorkspaceLocation now = WorkspaceLocation.of(attempt);
        WorkspaceLocation before = run.workspaces.put(attempt.task(), now);
        if (before != null && !before.is(now.pool(), now.site())) {
            run.record = run.record.withRestarts(run.record
                    .restarts()
                    .with(new WorkspaceRestarts.Move(attempt.task(), before.describe(), now.describe())));
            outbox.change(new Change.PutRun(run.record));
        }
    }

    /** Lets waiting tasks go elsewhere if all nodes see their workspace, or if its node can't be had. */
    public void releaseTiedTasks(long now) {
        for (Lane lane : queue.tiedLanes()) {
            PoolSnapshot pool = capacity.pool(lane.shape.pools().get(0)).orElse(null);
            if (pool == null
                    || !lane.shape.couldFit(pool)
                    || lane.run.cannotAfford(pool, now)
                    || isGone(lane, pool, now)) {
                move(lane, WorkspaceLocation::giveUp);
            } else if (tiedToNode(lane) && sharesWorkspaces(pool)) {
                move(lane, WorkspaceLocation::onAnyNode);
            }
        }
    }

    private static boolean tiedToNode(Lane lane) {
        WorkspaceLocation place = lane.run.workspaces.get(new TaskId(lane.step.name, lane.tasks.first()));
        return place != null && place.node() != null;
    }

    private static boolean sharesWorkspaces(PoolSnapshot pool) {
        return pool.rental().sizes().isEmpty()
                && pool.nodes().size() > 1
                && pool.nodes().stream().map(Node::site).distinct().count() == 1;
    }

    /** A node that takes no tasks is waited for as long as a silent one would be. */
    private boolean isGone(Lane lane, PoolSnapshot pool, long now) {
        List<NodeLoad> nodes = pool.nodes().stream()
                .filter(lane.shape::couldFit)
                .map(it -> capacity.load(pool.name(), it.name()))
                .toList();
        if (nodes.stream().anyMatch(it -> it.closed() == null)) {
            lane.closedSince = 0;
            return false;
        }
        lane.closedSince = lane.closedSince == 0 ? now : lane.closedSince;
        return now - lane.closedSince > pool.lostAfterMillis()
                || nodes.stream().allMatch(it -> it.isUsedUp() || it.silentMillis > pool.lostAfterMillis());
    }

    /** All are taken out first, since a task may come back to the same lane. */
    private void move(Lane lane, UnaryOperator<WorkspaceLocation> change) {
        var tasks = new ArrayList<TaskId>();
        while (!lane.tasks.isEmpty()) {
            tasks.add(queue.take(lane));
        }
        lane.closedSince = 0;
        for (TaskId task : tasks) {
            lane.run.workspaces.computeIfPresent(task, (it, place) -> change.apply(place));
            queue.add(lane.run, task);
        }
    }
}
