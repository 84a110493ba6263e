package dev.sortie.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.TaskId;
import dev.sortie.model.api.AuditEntry;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.User;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Secret;
import dev.sortie.model.config.ServerConfig;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.model.state.Attempt;
import dev.sortie.model.state.Owner;
import dev.sortie.pool.Launch;
import dev.sortie.server.principal.Principal;
import dev.sortie.store.Store;
import dev.sortie.store.records.Grants;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes users and tokens, and tells whose a token is. */
public final class Accounts {
    private static final Logger LOG = LoggerFactory.getLogger(Accounts.class);
    private static final Pattern TASK_TOKEN = Pattern.compile(
            "task_([a-z0-9][a-z0-9-]{0,39}-[a-z0-9]{6}-\\d{1,18})_([\\w-]{1,64}\\.\\d{1,9})_[0-9a-f]{64}");
    private static final int LONGEST_LABEL = 100;

    private final Store store;
    private final Supplier<Config> config;
    private final TaskCallbackPort callbacks;
    private volatile @Nullable String taskKey;

    public Accounts(Store store, Supplier<Config> config, TaskCallbackPort callbacks) {
        this.callbacks = callbacks;
        this.store = store;
        this.config = config;
        taskKey = config.get().server().auth() ? store.accounts().taskKey() : null;
    }

    /** A task's token works for as long as its attempt has not ended. */
    public Optional<Principal> holderOf(String token) {
        Matcher task = TASK_TOKEN.matcher(token);
        if (!task.matches()) {
            return store.accounts().holderOf(Hash.of(token.getBytes(UTF_8))).map(it -> new Principal.TeamUser(it));
        }
        AttemptId attempt = AttemptId.parse(task.group(1));
        TaskId id = TaskId.parse(task.group(2));
        boolean valid = MessageDigest.isEqual(
                        token.getBytes(UTF_8), taskToken(attempt, id).getBytes(UTF_8))
                && store.runs().attempts(attempt.run(), id).stream()
                        .anyMatch(it -> it.id().equals(attempt) && it.phase().current());
        return valid ? Optional.of(new Principal.RunningTask(attempt.run(), id)) : Optional.empty();
    }

    /** What lets an attempt ask about its own task. A server without users gives it only to tasks with a heartbeat. */
    public Map<String, String> variables(Attempt attempt, TaskSpec spec) {
        ServerConfig server = config.get().server();
        if (!server.auth() && spec.reporting().heartbeat() == null) {
            return Map.of();
        }
        String token = taskToken(attempt.id(), attempt.task());
        String url = server.url() == null && spec.reporting().heartbeat() != null ? callbacks.url() : server.url();
        return url == null ? Map.of(Launch.TOKEN, token) : Map.of(Launch.TOKEN, token, Launch.URL, url);
    }

    /** Makes the key that tasks' tokens need, so that the loop does not have to. */
    public String taskKey() {
        String key = taskKey != null ? taskKey : store.accounts().taskKey();
        taskKey = key;
        return key;
    }

    public User put(User user) {
        if (!config.get().server().auth()) {
            throw SortieException.conflict(
                    "this server has no users; put 'auth: true' under 'server' in its config, and run 'sortie server stop'");
        }
        if (user.name().equals(Owner.SERVERS_OWN)) {
            throw SortieException.badInput(
                    "'" + Owner.SERVERS_OWN + "' stands for the server's own account; choose another name");
        }
        Set<String> teams = config.get().teams().keySet();
        for (String team : user.teams().keySet()) {
            if (!teams.contains(team)) {
                throw SortieException.badInput(
                        "there is no team '" + team + "' in the config" + Spelling.hint(team, teams));
            }
        }
        // A user holds the inputs of their runs in their own name too, which would outlast their place in the team.
        store.accounts()
                .user(user.name())
                .filter(before -> !new Principal.TeamUser(user).mayDoAllThat(new Principal.TeamUser(before)))
                .ifPresent(before -> store.grants().withdrawAll(Grants.ofUser(user.name())));
        store.accounts().put(user);
        return user;
    }

    public User user(String name) {
        return Optional.of(name)
                .filter(User.NAME.asMatchPredicate())
                .flatMap(store.accounts()::user)
                .orElseThrow(() ->
                        SortieException.notFound("there is no user '" + name + "'; 'sortie admin user ls' lists them"));
    }

    /** A token is random and long, so a plain hash of it gives nothing away. */
    public Token newToken(String name, String label) {
        if (label.length() > LONGEST_LABEL || label.chars().anyMatch(Character::isISOControl)) {
            throw SortieException.badInput("a label is one line of at most " + LONGEST_LABEL + " characters");
        }
        String secret = "sortie_" + Secret.random().reveal();
        var token =
                new Token(Secret.random().reveal().substring(0, 12), user(name).name(), label, Instant.now(), secret);
        store.accounts().add(token, Hash.of(secret.getBytes(UTF_8)));
        return token;
    }

    public Token revoke(String id) {
        Token token = store.accounts().tokens().stream()
                .filter(it -> it.id().equals(id))
                .findFirst()
                .orElseThrow(() ->
                        SortieException.notFound("there is no token with that id; 'sortie admin token ls' lists them"));
        store.accounts().revoke(id);
        return token;
    }

    /** The change has been made, so an entry that can't be stored goes to the server's log. */
    public void audit(String user, String action, String target) {
        try {
            if (config.get().server().auth()) {
                store.accounts().log(new AuditEntry(Instant.now(), user, action, target));
            }
        } catch (RuntimeException e) {
            LOG.warn("Not in the audit log: {} {} {}", user, action, Json.write(target));
        }
    }

    private String taskToken(AttemptId attempt, TaskId task) {
        String named = "task_" + attempt + "_" + task;
        return named + "_" + new HmacUtils(HmacAlgorithms.HMAC_SHA_256, taskKey()).hmacHex(named);
    }
}
