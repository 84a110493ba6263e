package dev.sortie.pool;

import dev.sortie.model.state.PoolLoad;

/**
 * A pool whose machines come and go, so that nothing on them lasts. It keeps what it must give back in its ledger, and a
 * background server stays for as long as it is {@link #busy}.
 */
public interface ElasticPool extends Pool {
    /** Called every second while the server leads, from its start, with the state that follows the last {@link #snapshot}. */
    void adjustTo(PoolLoad load);
}
