package dev.sortie.pool;

import dev.sortie.model.AttemptId;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Failure;
import dev.sortie.model.state.Observation;
import dev.sortie.model.state.Result;
import java.util.List;
import java.util.function.Consumer;

/** Stands in for a host that has attempts but is no longer in the config. Removing it declared it lost. */
public final class RemovedHostBackend implements Backend {
    private final Consumer<List<Observation>> reports;

    public RemovedHostBackend(Consumer<List<Observation>> reports) {
        this.reports = reports;
    }

    @Override
    public void start(Launch launch) {
        var refused = new Failure(
                Failure.Kind.REFUSED,
                "could not start: its host, or its user's login there, was removed from the config");
        reports.accept(List.of(new Observation.Ended(
                launch.id(), Result.failed(launch.attempt().node(), refused), Integer.MAX_VALUE)));
    }

    @Override
    public void adopt(Launch launch) {
        var lost = new Failure(Failure.Kind.LOST, "was lost: its host was removed from the config");
        reports.accept(List.of(new Observation.Ended(
                launch.id(), Result.failed(launch.attempt().node(), lost), Integer.MAX_VALUE)));
    }

    // Every attempt has been reported as ended by the time that any other order comes.

    @Override
    public void withdraw(AttemptId id) {}

    @Override
    public void stop(AttemptId id) {}

    @Override
    public void release(Attempt attempt) {}

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
