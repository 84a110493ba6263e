package dev.sortie.backend;

import dev.sortie.files.Text;
import dev.sortie.model.plan.EnvValue;
import dev.sortie.model.plan.Job;
import dev.sortie.model.plan.Task;
import java.util.Map;
import java.util.stream.Collectors;

/** Puts together the text that a task's shell runs, on any kind of pool. {@code prelude.sh} has the functions that it calls. */
public final class TaskScript {
    /** The variable that holds the port on which a task's own processes meet. */
    public static final String PORT = "MASTER_PORT";
    /** The variable that holds the experiment's folder, for a task that runs in a snapshot of it. */
    public static final String ORIGIN = "SORTIE_ORIGIN";

    /** The prelude travels in this variable, which keeps it out of process listings and of the script's line numbers. */
    private static final String PRELUDE_VARIABLE = "SORTIE_PRELUDE";

    private static final String PRELUDE =
            Text.resource(TaskScript.class, "prelude.sh").replaceAll("(?m)^\\s*(#.*\\n)?", "");
    private static final String START = "eval \"$" + PRELUDE_VARIABLE + "\"; ";

    private final String before;

    /** Adds what the script needs to a task's {@code variables}. */
    public TaskScript(Task task, Map<String, String> variables) {
        Job job = task.job();
        variables.put(PRELUDE_VARIABLE, PRELUDE);
        boolean ownPort = job.env().containsKey(PORT) || task.params().containsKey(PORT);
        String redirect = variables.containsKey(ORIGIN) ? "_s_redirect_search_paths; " : "";
        String exports = job.env().entrySet().stream()
                .filter(it -> new EnvValue(it.getValue()).text(task.params()).isEmpty())
                .map(it -> "export " + it.getKey() + "="
                        + new EnvValue(it.getValue()).shellWord(it.getKey(), task.params()) + "; ")
                .collect(Collectors.joining());
        var text = new StringBuilder(START)
                .append(ownPort ? "" : "_s_find_free_port; ")
                .append(job.okExit().isEmpty() ? "_s_reports_signal_codes=1; " : "");
        if (!exports.isEmpty()) {
            text.append("_s_in_setup=1; ").append(exports).append("_s_in_setup=; ");
        }
        text.append(redirect);
        if (job.setup() != null) {
            // An alias, by which a plain sh sources files, holds only from the next line on.
            text.append("eval \"$_s_begin_setup\"\n")
                    .append(job.setup())
                    .append("\neval \"$_s_end_setup\"; ")
                    .append(redirect);
        }
        if (!ownPort) {
            text.append(job.run().contains("accelerate") ? "" : "! command -v accelerate >/dev/null || ")
                    .append("_s_tell_accelerate; ");
        }
        before = text.toString();
    }

    /** The script that runs a command or a check. */
    public String running(String command) {
        return before + command;
    }
}
