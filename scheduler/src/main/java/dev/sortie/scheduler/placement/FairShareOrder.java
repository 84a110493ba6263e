package dev.sortie.scheduler.placement;

import dev.sortie.model.state.Owner;
import dev.sortie.scheduler.state.Lane;
import dev.sortie.scheduler.state.Shares;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.function.Predicate;

/** The order of one pass: the team furthest below its share, then that team's user, then priority and age. */
final class FairShareOrder {
    /** A team, or a user of one. */
    private static final class Participant<T> {
        final String name;
        final PriorityQueue<T> members;
        double share;

        Participant(String name, Comparator<T> order) {
            this.name = name;
            members = new PriorityQueue<>(order);
        }
    }

    private final Shares shares;
    private final long now;
    private final PriorityQueue<Participant<Participant<NavigableSet<Lane>>>> teams =
            new PriorityQueue<>(furthestBelowShare());

    FairShareOrder(Collection<NavigableSet<Lane>> shapes, Shares shares, long now) {
        this.shares = shares;
        this.now = now;
        var users = new HashMap<Owner, Participant<NavigableSet<Lane>>>();
        for (NavigableSet<Lane> lanes : shapes) {
            users.computeIfAbsent(
                            lanes.first().shape.owner(),
                            it -> new Participant<>(it.user(), Comparator.comparing(NavigableSet::first, Lane.ORDER)))
                    .members
                    .add(lanes);
        }
        var byName = new HashMap<String, Participant<Participant<NavigableSet<Lane>>>>();
        users.forEach((owner, user) -> {
            user.share = shares.ofUser(owner, now);
            byName.computeIfAbsent(owner.team(), it -> new Participant<>(it, furthestBelowShare()))
                    .members
                    .add(user);
        });
        shares.contending = byName.keySet().stream()
                .mapToInt(it -> shares.policy.team(it).weight())
                .sum();
        byName.values().forEach(this::line);
    }

    /** Offers lanes their turns until each is empty or has been refused. A refusal stands for all lanes of that shape. */
    void offerTurns(Predicate<Lane> place) {
        for (Participant<Participant<NavigableSet<Lane>>> team = teams.poll(); team != null; team = teams.poll()) {
            Participant<NavigableSet<Lane>> user = team.members.remove();
            NavigableSet<Lane> lanes = user.members.remove();
            Lane lane = lanes.first();
            if (place.test(lane) && !lanes.isEmpty()) {
                user.members.add(lanes);
            }
            if (!user.members.isEmpty()) {
                user.share = shares.ofUser(lane.shape.owner(), now);
                team.members.add(user);
            }
            if (!team.members.isEmpty()) {
                line(team);
            }
        }
    }

    private void line(Participant<Participant<NavigableSet<Lane>>> team) {
        team.share = shares.ofTeam(team.members.element().members.element().first().shape, now);
        teams.add(team);
    }

    private static <T> Comparator<Participant<T>> furthestBelowShare() {
        return Comparator.<Participant<T>>comparingDouble(it -> it.share).thenComparing(it -> it.name);
    }
}
