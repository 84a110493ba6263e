package dev.sortie.model.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sortie.model.AttemptId;
import dev.sortie.model.TaskId;
import org.jspecify.annotations.Nullable;

/**
 * One try of a task. Times are milliseconds since 1970, or 0 if not yet.
 *
 * @param site text for the back end, such as the work folder, kept so that a config change can't hide the attempt
 * @param seat null for an offer to a pool that places work itself
 * @param node null until such an offer is claimed
 * @param price its share of the price per hour of its node
 * @param afresh whether the workspace that earlier attempts left for it is outdated, and must be made anew
 * @param exited whether its processes are confirmed gone, though its outputs may still be on their way
 */
public record Attempt(
        AttemptId id,
        TaskId task,
        String pool,
        String site,
        @Nullable Seat seat,
        @Nullable String node,
        Phase phase,
        boolean exited,
        long offeredAt,
        long startedAt,
        long endedAt,
        @Nullable Failure failure,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) double price,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean afresh) {
    public static Attempt offered(AttemptId id, TaskId task, String pool, String site, @Nullable Seat seat, long now) {
        return new Attempt(
                id,
                task,
                pool,
                site,
                seat,
                seat == null ? null : seat.node(),
                Phase.OFFERED,
                false,
                now,
                0,
                0,
                null,
                0,
                false);
    }

    public Attempt withPrice(double hourly) {
        return new Attempt(
                id, task, pool, site, seat, node, phase, exited, offeredAt, startedAt, endedAt, failure, hourly,
                afresh);
    }

    public Attempt withAfresh(boolean anew) {
        return new Attempt(
                id, task, pool, site, seat, node, phase, exited, offeredAt, startedAt, endedAt, failure, price, anew);
    }

    public Attempt withPhase(Phase next) {
        return new Attempt(
                id, task, pool, site, seat, node, next, exited, offeredAt, startedAt, endedAt, failure, price, afresh);
    }

    public Attempt claimed(String by, long at) {
        return new Attempt(
                id, task, pool, site, seat, by, phase, exited, offeredAt, at, endedAt, failure, price, afresh);
    }

    public Attempt withExited() {
        return new Attempt(
                id, task, pool, site, seat, node, phase, true, offeredAt, startedAt, endedAt, failure, price, afresh);
    }

    public Attempt ended(long at, @Nullable Failure cause) {
        return new Attempt(
                id, task, pool, site, seat, node, phase, true, offeredAt, startedAt, at, cause, price, afresh);
    }

    /** How long it has run. The node's clock gave its start and end, and may be set differently. */
    public long millis(long now) {
        return started() ? Math.max(0, Math.min((endedAt > 0 ? endedAt : now) - startedAt, now - offeredAt)) : 0;
    }

    public double cost(long now) {
        return price * millis(now) / Usage.HOUR_MILLIS;
    }

    public boolean started() {
        return startedAt > 0;
    }
}
