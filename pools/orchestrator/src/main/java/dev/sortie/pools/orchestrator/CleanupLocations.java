package dev.sortie.pools.orchestrator;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.state.MachineLedger;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The places where a pool may have something, kept in its ledger so that a later server clears them up. */
public final class CleanupLocations {
    private static final String PREFIX = "the tasks in ";

    private final MachineLedger ledger;

    CleanupLocations(MachineLedger ledger) {
        this.ledger = ledger;
    }

    /** The ledger without these entries, for the machines that a pool rents. */
    public static MachineLedger theRestOf(MachineLedger ledger) {
        return new MachineLedger() {
            @Override
            public <T> Map<String, T> machines(Class<T> type) {
                return ledger.machines(JsonNode.class).entrySet().stream()
                        .filter(it -> !it.getKey().startsWith(PREFIX))
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, it -> Json.read(it.getValue().toString(), type)));
            }

            @Override
            public void put(String machine, Object record) {
                ledger.put(machine, record);
            }

            @Override
            public void settle(String machine, double cost) {
                ledger.settle(machine, cost);
            }

            @Override
            public double settled() {
                return ledger.settled();
            }
        };
    }

    List<String> all() {
        return ledger.machines(JsonNode.class).entrySet().stream()
                .filter(it -> it.getKey().startsWith(PREFIX))
                .map(it -> it.getValue().asText())
                .toList();
    }

    void add(String site, String place) {
        ledger.put(name(site, place), site);
    }

    void remove(String site, String place) {
        ledger.settle(name(site, place), 0);
    }

    private static String name(String site, String place) {
        return PREFIX + place + " (" + Hash.ofParts(List.of(site)).hex().substring(0, 6) + ")";
    }
}
