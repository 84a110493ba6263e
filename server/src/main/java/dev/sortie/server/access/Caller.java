package dev.sortie.server.access;

import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.User;
import dev.sortie.model.config.Config;
import dev.sortie.model.state.Owner;
import dev.sortie.model.state.Terms;
import dev.sortie.store.records.Grants;
import dev.sortie.store.records.RunStore;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who a request is from.
 *
 * @param task for a task's own token, that task; its user then has no team
 */
public record Caller(User user, @Nullable OwnTask task) {
    public static final Caller OWNER = new Caller(new User(Owner.SERVERS_OWN, true, Map.of()), null);

    public static final Caller NOBODY = new Caller(new User("nobody", false, Map.of()), null);

    /** The one task that a task's token reaches. */
    public record OwnTask(RunId run, TaskId task) {}

    public String name() {
        return user.name();
    }

    /** Whether it is another account than the server's own, which gets nothing of that account's. */
    public boolean remote() {
        return !equals(OWNER);
    }

    public boolean sees(String team) {
        return user.admin() || user.teams().containsKey(team);
    }

    public boolean worksFor(String team) {
        return user.admin() || user.worksFor().contains(team);
    }

    /** Whether it has every right that another has. */
    public boolean mayDoAllThat(Caller other) {
        return user.admin()
                || (!other.user.admin()
                        && other.user.teams().keySet().stream().allMatch(this::sees)
                        && other.user.worksFor().stream().allMatch(this::worksFor));
    }

    /** As a member of one team and no more. */
    public Caller within(String team) {
        return new Caller(new User(name(), false, Map.of(team, User.Role.MEMBER)), task);
    }

    public RunStore.Scope scope() {
        return new RunStore.Scope(name(), user.admin() ? null : user.teams().keySet());
    }

    /** The same for something that a team's run or model is made from. Only its whole id reaches another team's run. */
    public RunStore.Scope scope(String team) {
        return new RunStore.Scope(name(), scope().teams(), team);
    }

    /** Under which names it has {@link Grants}. */
    public List<String> holders() {
        return Stream.concat(Stream.of(Grants.ofUser(name())), user.teams().keySet().stream())
                .toList();
    }

    /** The teams whose storages it may use. */
    public List<String> teams(Config config) {
        return config.teams().keySet().stream().filter(this::worksFor).toList();
    }

    /** Whose a new run is: the named team's, or the only one's that the user works for. */
    public Terms terms(@Nullable String named, Config config) {
        List<String> teams = teams(config);
        List<String> own = user.worksFor().stream().filter(teams::contains).toList();
        if (named != null && !teams.contains(named)) {
            throw new SortieException(
                    user.admin() ? SortieException.Code.BAD_INPUT : SortieException.Code.FORBIDDEN,
                    (user.admin()
                                    ? "there is no team '" + named + "' in the config"
                                    : "you are not a member of a team '" + named + "'")
                            + Spelling.hint(named, teams));
        }
        if (named == null && remote() && own.size() != 1) {
            throw SortieException.badInput(
                    teams.isEmpty()
                            ? "you are a member of no team; ask an admin"
                            : "say whose run this is with --team; choose from " + String.join(", ", teams));
        }
        String team = named != null ? named : remote() ? own.get(0) : Owner.NO_TEAM;
        return new Terms(
                new Owner(team, name()),
                teams.stream()
                        .sorted(Comparator.comparing(it -> !it.equals(team)))
                        .toList(),
                remote(),
                List.of(),
                Map.of());
    }
}
