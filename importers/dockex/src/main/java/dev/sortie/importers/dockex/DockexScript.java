package dev.sortie.importers.dockex;

import dev.sortie.model.Json;
import dev.sortie.model.Shell;
import dev.sortie.model.Value;
import dev.sortie.model.plan.Container;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** The script that gives a module what Dockex would: its folders, its job's file and its arguments. It keeps to POSIX sh. */
final class DockexScript {
    static final String FOLDER = "/tmp/dockex";
    static final String INPUTS = ".in";
    static final String PARAMS = "DOCKEX_PARAMS";

    /** A module's output is a folder with one file. Two inputs may have one name, since cached jobs keep their old numbers. */
    private static final String FUNCTIONS = """
            quoted() { printf '"/tmp/dockex/%s"' "$(printf %s "$1" | sed 's/[\\\\"]/\\\\&/g')"; }
            input() {
              key=$1; set -- .in/"$key"/*
              [ -e "$1" ] || { printf null; return; }
              to=data/inputs/$key
              if [ -d "$1" ]; then
                set -- "$1"/*
                [ $# = 1 ] && [ -f "$1" ] || { echo "the input '$key' must be one file" >&2; exit 1; }
                base=${1##*/}
                case $base in "$job"[!0-9]*) ;; *_[0-9]*) [ -e "data/${base%%_[0-9]*}/$base" ] || to=data/${base%%_[0-9]*} ;; esac
              fi
              mkdir -p "$to"; mv "$1" "$to/"; quoted "$to/${1##*/}"
            }
            output() { [ ! -f ".data/$module/$job$2" ] || { mkdir "$1"; mv ".data/$module/$job$2" "$1/"; }; }
            """;

    private DockexScript() {}

    static String of(DockexModule module, boolean nested, Set<String> optional, boolean saved) {
        var fixed = new LinkedHashMap<String, Value>();
        module.file()
                .without(List.of(
                        "params",
                        "input_pathnames",
                        "output_pathnames",
                        "name",
                        "job_num",
                        "cpu_credits",
                        "gpu_credits"))
                .entries()
                .forEach((key, value) -> fixed.put(key, value.isNull() ? Value.NULL : value.asValue()));
        fixed.put("module_name", Value.string(module.name()));
        fixed.put("path", Value.string(module.path()));
        new TreeMap<>(Map.of(
                        "params_nested_update",
                        nested,
                        "save_outputs",
                        saved,
                        "skip_job",
                        false,
                        "skip_input_pathnames",
                        false,
                        "skip_docker_wrapper_build",
                        true,
                        "experiment_job",
                        true))
                .forEach((key, value) -> fixed.put(key, Value.unquoted(value.toString())));
        fixed.put("skip_output_pathnames", new Value(optional.isEmpty() ? "false" : Json.write(optional), true));
        String head = Value.toJson(fixed);
        return "module=" + Shell.quoteLines(module.name()) + "; job=${module}_$SORTIE_NUMBER; file=" + FOLDER
                + "/json/$job.json\n"
                + FUNCTIONS
                + "mkdir -p json \"data/$module\"\n{ printf %s "
                + Shell.quoteLines(head.substring(0, head.length() - 1)) + "\n"
                + "printf ', \"name\": \"%s\", \"job_num\": %s, \"cpu_credits\": %s, \"gpu_credits\": %s, \"params\": %s' \"$job\" \"$SORTIE_NUMBER\" \"$SORTIE_CPUS\" "
                + "\"$(IFS=,; set -- $CUDA_VISIBLE_DEVICES; echo $#)\" \"$" + PARAMS + "\"\n"
                + members("input_pathnames", module.inputs().keySet(), name -> "input " + name)
                + members(
                        "output_pathnames",
                        module.outputs().keySet(),
                        name -> "quoted \"data/$module/$job\""
                                + Shell.quoteLines(module.outputs().getOrDefault(name, "")))
                + "echo '}'; } >\"$file\"\n"
                + (module.flag("include_json_pathname_env_variable") ? "export JSON_PATHNAME=\"$file\"\n" : "")
                + "code=0; " + Container.ENTRYPOINT + (module.flag("omit_json_pathname_arg") ? " " : " \"$file\" ")
                + module.file().text("command_args").orElse("") + " || code=$?\n"
                + "mv data .data; mv json .json\n"
                + module.outputs().entrySet().stream()
                        .map(it -> "output " + it.getKey() + " " + Shell.quoteLines(it.getValue()) + "\n")
                        .collect(Collectors.joining())
                + "exit $code";
    }

    private static String members(String key, Set<String> names, UnaryOperator<String> command) {
        return "printf ', \"" + key + "\": {'\n"
                + names.stream()
                        .map(it -> "printf '\"" + it + "\": '; " + command.apply(it) + "\n")
                        .collect(Collectors.joining("printf ', '\n"))
                + "printf '}'\n";
    }
}
