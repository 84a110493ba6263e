package dev.sortie.model.state;

import java.util.Map;

/** How the pools are shared. Use that lies a half-life back counts half. */
public record Policy(Map<String, Team> teams, long halfLifeMillis) {
    public static final Policy DEFAULT = new Policy(Map.of(), 24 * 3_600_000L);

    /** A team's weight, and the most that it may hold at once in all and on single pools. */
    public record Team(int weight, Amount quota, Map<String, Amount> poolQuotas) {
        public static final Team PLAIN = new Team(1, Amount.UNLIMITED, Map.of());
    }

    public Team team(String name) {
        return teams.getOrDefault(name, Team.PLAIN);
    }
}
