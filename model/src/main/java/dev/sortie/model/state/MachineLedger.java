package dev.sortie.model.state;

import java.util.Map;

/** The durable record of one pool's rented machines. A call returns once it is committed, and may throw an outage. */
public interface MachineLedger {
    /** The machines that have not been settled, by name. */
    <T> Map<String, T> machines(Class<T> type);

    /** Stores a record as JSON, in place of any earlier one. */
    void put(String machine, Object record);

    /** Forgets a machine that is confirmed gone, but for its cost. Safe to repeat. */
    void settle(String machine, double cost);

    /** What the settled machines have cost in all. */
    double settled();
}
