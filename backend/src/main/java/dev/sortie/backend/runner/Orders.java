package dev.sortie.backend.runner;

import dev.sortie.backend.Launch;
import dev.sortie.backend.TaskScript;
import dev.sortie.model.AttemptId;
import dev.sortie.model.Shell;
import dev.sortie.model.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the lines that one slot takes as orders. Each holds only what differs from the one before. */
public final class Orders {
    /** An order for any slot. {@code base} starts the slot afresh, and can be left out if it had the same one last. */
    public record Queued(String base, String own) {}

    /** Anything by which a script could tell a fork of the slot from a shell of its own, or run text that could. */
    private static final Pattern NEEDS_OWN_SHELL = Pattern.compile(
            "\\$\\{?[$!_-]|PPID|BASH|LINENO|FUNCNAME|SHLVL|SHELLOPTS|RANDOM|SECONDS|xtrace|\\bset\\s+-\\w*[xv]"
                    + "|\\bset(\\s+[-+]o)?\\s*($|[|>;)\\n])"
                    + "|(?<![\\w./$-])(?:source|eval|trap|caller|times|declare|typeset|compgen|jobs|break|continue|\\.)(?![\\w./-])");

    private static final Pattern EXPORTED_FUNCTION = Pattern.compile("BASH_FUNC_([\\w.:+-]+)(?:%%|\\(\\))");
    /** Variables that would change how the slot itself behaves. Only the task's own shell gets them. */
    private static final Set<String> NOT_FOR_THE_SLOT =
            Set.of("POSIXLY_CORRECT", "GLOBIGNORE", "TMOUT", "FUNCNEST", "EXECIGNORE", "BASH_ENV");

    private static final Set<String> THE_SLOTS_OWN = Set.of("SORTIE_SLOT", "SORTIE_PARAMS", "SORTIE_RUNNER");

    private static final String FOLDER = "_s_cwd";
    private static final String ENTER = "; builtin cd \"$_s_cwd\"; unset OLDPWD";

    private final Map<String, String> settings = new HashMap<>();
    private @Nullable Map<String, String> environment;
    private Map<String, String> variables = Map.of();
    private final Map<String, String> prelude = new TreeMap<>();
    private String script = "";
    private boolean scriptMayFork;

    String run(Launch launch, Venue.Command command, Workspaces.Place place, long graceSeconds) {
        var order = new StringBuilder();
        var next = new HashMap<>(command.variables());
        next.put("SORTIE_METRICS", place.metrics());
        if (!command.environment().equals(environment) || !next.keySet().equals(variables.keySet())) {
            environment = command.environment();
            variables = Map.of();
            prelude.clear();
            // A line each, because a long one leaves the slot's memory scattered, and every fork slower.
            order.append("{ _s_reset; }\n");
            var all = new TreeMap<>(command.environment());
            all.putAll(next);
            changes(all).forEach(it -> order.append("{ export ").append(it).append("; }\n"));
            variables = next;
        }
        order.append("{ ");
        changes(next).forEach(it -> order.append(it).append(' '));
        variables = next;
        setShared(launch, command, graceSeconds, order);
        setOwn(launch, place, order);
        if (launch.attempt().follows() != null) {
            order.append("; _s_follow ").append(launch.attempt().follows());
        }
        return order.append("; }\n").toString();
    }

    /** For the slots of a batch job, which start from the job's environment rather than from the command's. */
    public static Queued queued(Launch launch, Venue.Command command, Workspaces.Place place, long graceSeconds) {
        var shared = new TreeMap<>(command.variables());
        var varying = new TreeMap<>(Map.of("SORTIE_METRICS", place.metrics()));
        Stream.concat(
                        Stream.of("SORTIE_TASK", "SORTIE_ATTEMPT", TaskScript.PORT, Launch.TOKEN),
                        launch.task().params().keySet().stream())
                .filter(shared::containsKey)
                .forEach(name -> varying.put(name, shared.remove(name)));
        var orders = new Orders();
        var base = new StringBuilder("_s_reset; . \"$_s_slot/environment\"; ");
        var own = new StringBuilder();
        orders.changes(shared).forEach(it -> base.append("export ").append(it).append("; "));
        for (String assignment : orders.changes(varying)) {
            base.append("export ")
                    .append(assignment, 0, assignment.indexOf('='))
                    .append("; ");
            own.append(assignment).append(' ');
        }
        orders.setShared(launch, command, graceSeconds, base);
        return new Queued(base + ";", orders.setOwn(launch, place, own).toString());
    }

    private void setShared(Launch launch, Venue.Command command, long graceSeconds, StringBuilder order) {
        if (!command.script().equals(script)) {
            script = command.script();
            scriptMayFork =
                    !NEEDS_OWN_SHELL.matcher(TaskScript.withoutStart(script)).find();
        }
        List<Integer> okExit = launch.job().okExit();
        set("_s_script", script, order);
        set("_s_check", command.check(), order);
        set("_s_after", command.after(), order);
        set(
                "_s_ok",
                okExit.isEmpty()
                        ? "any"
                        : okExit.stream().map(String::valueOf).collect(Collectors.joining(",", ",", ",")),
                order);
        set("_s_fork", scriptMayFork && prelude.isEmpty() ? "yes" : "", order);
        set("_s_prelude", String.join("\n", prelude.values()), order);
        set("_s_limit", Long.toString(launch.resources().seconds()), order);
        set("_s_grace", Long.toString(graceSeconds), order);
    }

    private StringBuilder setOwn(Launch launch, Workspaces.Place place, StringBuilder order) {
        set("_s_log", place.log(), order);
        boolean moves = set(FOLDER, place.folder(), order);
        set("_s_json", Value.toJson(launch.task().params()), order);
        return order.append("_s_id=").append(launch.id()).append(moves ? ENTER : "");
    }

    /** After this the slot may leave its folder. */
    String endOfBatch() {
        settings.remove(FOLDER);
        return "_s_rest\n";
    }

    /** Has the slot say when it has got this far, by which time it has started the attempt if it ever will. */
    static String pass(AttemptId id) {
        return "{ _s_id=" + id + "; _s_pass; }\n";
    }

    static String pin(Pinning.Place place) {
        return "{ _s_pin " + place.rank() + " " + place.among() + "; }\n";
    }

    /** The assignments that give the slot these variables. Those that it must not have go into the prelude instead. */
    private List<String> changes(Map<String, String> all) {
        var changed = new ArrayList<String>();
        all.forEach((name, value) -> {
            if (value.equals(variables.get(name))) {
                return;
            }
            if (name.startsWith("BASH_FUNC_")) {
                Matcher function = EXPORTED_FUNCTION.matcher(name);
                if (function.matches()) {
                    prelude.put(
                            name,
                            "builtin eval " + Shell.quote(function.group(1) + " " + value) + " && builtin export -f "
                                    + function.group(1));
                }
            } else if (NOT_FOR_THE_SLOT.contains(name)) {
                prelude.put("~" + name, "builtin export " + name + "=" + Shell.quote(value));
            } else if (Shell.isIdentifier(name) && !Shell.isReserved(name) && !THE_SLOTS_OWN.contains(name)) {
                changed.add(name + "=" + Shell.quote(value));
            }
        });
        return changed;
    }

    /** False if the slot has that value already. */
    private boolean set(String name, String value, StringBuilder order) {
        boolean changes = !value.equals(settings.put(name, value));
        if (changes) {
            order.append(name).append('=').append(Shell.quote(value)).append(' ');
        }
        return changes;
    }
}
