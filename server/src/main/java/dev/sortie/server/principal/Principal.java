package dev.sortie.server.principal;

import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.User;
import dev.sortie.model.config.Config;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.RunTerms;
import dev.sortie.store.records.Grants;
import dev.sortie.store.records.RunStore;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who asks: the server's own account, a user of a team server, or a running task. Where nobody asks, there is none. */
public sealed interface Principal {

    /** The holder of the token in the server's home, who may do everything, with that account's files and keys. */
    record ServerOwner() implements Principal {
        @Override
        public User user() {
            return new User(Owner.SERVERS_OWN, true, Map.of());
        }
    }

    /** A user of a team server, who gets nothing of the server's own account. */
    record TeamUser(@Override User user) implements Principal {}

    /** A running task, whose token reaches that task alone. */
    record RunningTask(RunId run, TaskId task) implements Principal {
        @Override
        public User user() {
            return new User("task", false, Map.of());
        }
    }

    static Principal owner() {
        return new ServerOwner();
    }

    /** Its name and its roles. */
    User user();

    default String name() {
        return user().name();
    }

    default boolean isOwner() {
        return this instanceof ServerOwner;
    }

    default boolean sees(String team) {
        return user().admin() || user().teams().containsKey(team);
    }

    default boolean worksFor(String team) {
        return user().admin() || user().worksFor().contains(team);
    }

    /** Whether it has every right that another has. */
    default boolean mayDoAllThat(Principal other) {
        return user().admin()
                || (!other.user().admin()
                        && other.user().teams().keySet().stream().allMatch(this::sees)
                        && other.user().worksFor().stream().allMatch(this::worksFor));
    }

    /** As a member of one team and no more. */
    default Principal within(String team) {
        return new TeamUser(new User(name(), false, Map.of(team, User.Role.MEMBER)));
    }

    default RunStore.Scope scope() {
        return new RunStore.Scope(name(), user().admin(), user().teams().keySet(), null);
    }

    /** The same for something that a team's run or model is made from. Only its whole id reaches another team's run. */
    default RunStore.Scope scope(String team) {
        return new RunStore.Scope(name(), user().admin(), user().teams().keySet(), team);
    }

    /** Under which names it has {@link Grants}. */
    default List<String> holders() {
        return Stream.concat(Stream.of(Grants.ofUser(name())), user().teams().keySet().stream())
                .toList();
    }

    /** The teams whose storages it may use. */
    default List<String> teams(Config config) {
        return config.teams().keySet().stream().filter(this::worksFor).toList();
    }

    /** Whose a new run is: the named team's, or the only one's that the user works for. */
    default RunTerms terms(@Nullable String named, Config config) {
        List<String> teams = teams(config);
        List<String> own = user().worksFor().stream().filter(teams::contains).toList();
        if (named != null && !teams.contains(named)) {
            throw new SortieException(
                    user().admin() ? SortieException.Code.BAD_INPUT : SortieException.Code.FORBIDDEN,
                    (user().admin()
                                    ? "there is no team '" + named + "' in the config"
                                    : "you are not a member of a team '" + named + "'")
                            + Spelling.hint(named, teams));
        }
        if (named == null && !isOwner() && own.size() != 1) {
            throw SortieException.badInput(
                    teams.isEmpty()
                            ? "you are a member of no team; ask an admin"
                            : "say whose run this is with --team; choose from " + String.join(", ", teams));
        }
        String team = named != null ? named : isOwner() ? Owner.NO_TEAM : own.get(0);
        return new RunTerms(
                new Owner(team, name()),
                teams.stream()
                        .sorted(Comparator.comparing(it -> !it.equals(team)))
                        .toList(),
                !isOwner(),
                List.of(),
                Map.of());
    }
}
