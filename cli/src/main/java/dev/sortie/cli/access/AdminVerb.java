package dev.sortie.cli.access;

import static java.util.Objects.requireNonNullElse;

import dev.sortie.cli.pools.NodeVerb;
import dev.sortie.cli.show.ShortForms;
import dev.sortie.cli.show.Terminal;
import dev.sortie.cli.show.TextTable;
import dev.sortie.cli.verb.Verb;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.api.AuditEntry;
import dev.sortie.model.api.Token;
import dev.sortie.model.api.User;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Manage a team server's users, tokens and nodes, and see its use and changes.",
        mixinStandardHelpOptions = true,
        subcommands = {
            AdminVerb.UserVerb.class,
            AdminVerb.TokenVerb.class,
            UsageVerb.class,
            AdminVerb.AuditVerb.class,
            NodeVerb.class
        })
public final class AdminVerb {
    @Command(
            name = "user",
            description = "List users, add one with a first token, set their roles anew, or remove one.")
    static final class UserVerb extends Verb {
        @Parameters(index = "0", arity = "0..1", paramLabel = "ACTION", description = "ls, add, set or rm.")
        String action = "ls";

        @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "The user.")
        @Nullable
        String name;

        @Option(names = "--team", paramLabel = "TEAM", split = ",", description = "A team that they are a member of.")
        List<String> member = new ArrayList<>();

        @Option(
                names = "--viewer",
                paramLabel = "TEAM",
                split = ",",
                description = "A team whose work they may only read.")
        List<String> viewer = new ArrayList<>();

        @Option(names = "--admin", description = "They may do and see everything.")
        boolean admin;

        @Override
        public int execute(Terminal terminal) {
            String user = subject(action, List.of("ls", "add", "set", "rm"), name);
            boolean sets = action.equals("add") || action.equals("set");
            if (sets != (admin || !member.isEmpty() || !viewer.isEmpty()) || !Collections.disjoint(member, viewer)) {
                throw SortieException.badInput(
                        "'add' and 'set', and only they, need --team, --viewer or --admin, with one role per team");
            }
            List<User> users = action.equals("rm")
                    ? List.of(client.admin().removeUser(user))
                    : client.admin().users();
            if (sets) {
                if (users.stream().anyMatch(it -> it.name().equals(user)) == action.equals("add")) {
                    throw SortieException.conflict(
                            action.equals("add")
                                    ? user + " is a user already; 'set' changes their roles"
                                    : "there is no user '" + user + "'; 'add' makes one");
                }
                var roles = new HashMap<String, User.Role>();
                member.forEach(team -> roles.put(team, User.Role.MEMBER));
                viewer.forEach(team -> roles.put(team, User.Role.VIEWER));
                users = List.of(client.admin().putUser(new User(user, admin, roles)));
            }
            if (action.equals("add")) {
                return show(client.admin().createToken(user, ""), json, terminal);
            }
            var table = new TextTable(action.equals("rm") ? "REMOVED" : "USER", "ROLES");
            users.forEach(it -> table.row(it.name(), it.describe()));
            return print(action.equals("ls") ? users : users.get(0), table, terminal);
        }
    }

    @Command(name = "token", description = "List tokens, create one for a user, or revoke one by its id.")
    static final class TokenVerb extends Verb {
        @Parameters(index = "0", arity = "0..1", paramLabel = "ACTION", description = "ls, add or rm.")
        String action = "ls";

        @Parameters(
                index = "1",
                arity = "0..1",
                paramLabel = "USER|ID",
                description = "Whose token to create, or which to revoke.")
        @Nullable
        String name;

        @Option(names = "--label", paramLabel = "TEXT", description = "What a new token is for.")
        String label = "";

        @Override
        public int execute(Terminal terminal) {
            String subject = subject(action, List.of("ls", "add", "rm"), name);
            if (action.equals("add")) {
                return show(client.admin().createToken(subject, label), json, terminal);
            }
            if (!label.isEmpty()) {
                throw SortieException.badInput("--label goes with 'add'");
            }
            List<Token> tokens = action.equals("ls")
                    ? client.admin().tokens()
                    : List.of(client.admin().revokeToken(subject));
            var table = new TextTable(action.equals("ls") ? "ID" : "REVOKED", "USER", "CREATED", "LABEL");
            tokens.forEach(
                    it -> table.row(it.id(), it.user(), ShortForms.between(it.createdAt(), null) + " ago", it.label()));
            return print(action.equals("ls") ? tokens : tokens.get(0), table, terminal);
        }
    }

    @Command(name = "audit", description = "Show who changed what, newest first.")
    static final class AuditVerb extends Verb {
        @Option(names = "--limit", paramLabel = "N", description = "How many entries (default: 100).")
        int limit = 100;

        @Override
        public int execute(Terminal terminal) {
            List<AuditEntry> entries = client.admin().audit(limit);
            var table = new TextTable("TIME", "USER", "ACTION", "TARGET");
            entries.forEach(
                    it -> table.row(it.at().truncatedTo(ChronoUnit.SECONDS), it.user(), it.action(), it.target()));
            return print(entries, table, terminal);
        }
    }

    /** What an action is about. Only {@code ls} is about nothing. */
    private static String subject(String action, List<String> actions, @Nullable String name) {
        if (!actions.contains(action)) {
            throw SortieException.badInput("there is no action '" + action + "'" + Spelling.hint(action, actions));
        }
        if (action.equals("ls") != (name == null)) {
            throw SortieException.badInput(
                    name == null ? "'" + action + "' needs a name; see --help" : "'ls' takes no name");
        }
        return requireNonNullElse(name, "");
    }

    private static int show(Token token, boolean json, Terminal terminal) {
        if (json) {
            terminal.json(token);
        } else {
            terminal.print(String.valueOf(token.secret()));
            terminal.note("That is " + token + ", for 'sortie login URL'. It is not shown again.");
        }
        return Verb.DONE;
    }
}
