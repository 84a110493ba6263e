package dev.sortie.pool;

import dev.sortie.model.state.MachineLedger;
import dev.sortie.model.state.Observation;
import dev.sortie.spec.config.ServerContext;
import java.util.List;
import java.util.function.Consumer;

/**
 * What a pool is given.
 *
 * @param ledger where it records what it must give back, even after a crash
 * @param reports where its back ends say what has become of attempts, from any thread
 */
public record PoolContext(
        String name, ServerContext server, MachineLedger ledger, Consumer<List<Observation>> reports) {}
