package dev.sortie.scheduler.lifecycle;

import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.state.Attempt;
import java.util.List;

/** Something to do once the changes decided with it are committed. */
public sealed interface Effect {

    /** What a back end is to do about an attempt. */
    enum Order {
        /** Stage and offer a new attempt. */
        START,
        /** Find out what became of an attempt that may or may not have been offered, and report it. */
        ADOPT,
        /** Take it back unless it has been claimed. */
        WITHDRAW,
        STOP,
        /** Its end is committed, so what remains of it may be removed. */
        RELEASE
    }

    record Tell(Order order, Attempt attempt) implements Effect {}

    /** Look these tasks up in the cache, and answer with {@link Scheduler#lookedUp}. */
    record LookUp(RunId run, List<TaskId> tasks) implements Effect {}
}
