package dev.sortie.importers.mlsteam;

import dev.sortie.spec.step.KeyDefinition;
import dev.sortie.spec.step.StepExtension;
import dev.sortie.spec.step.StepFlag;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** The key {@code mlsteam}, which gives a task what MLSteam gives a job. */
public final class MlSteamExtension implements StepExtension {
    private static final String JOB_DIR = "job_dir";
    /** The parameters' JSON is also YAML. */
    private static final String SETUP = """
            export JOB_DIR="$PWD/job_dir" JOB_ID="$SORTIE_RUN" METRICS_PATH="$SORTIE_METRICS"
            mkdir -p job_dir; cat "$SORTIE_PARAMS" >job_dir/param.yml
            { printf 'params: '; cat "$SORTIE_PARAMS"; } >mlsteam.yml""";

    private static final List<String> PLACEHOLDERS = List.of("JOB_DIR", "DATASET_DIR", "JOB_ID");

    @Override
    public List<KeyDefinition> keys() {
        return List.of(KeyDefinition.of("mlsteam", """
                {"description": "MLSteam's conventions for jobs.", "enum": [true, false, "placeholders"]}""", KeyDefinition.Trait.STAGED)
                .withFlags(
                        StepFlag.switchTo(
                                71,
                                "--mlsteam",
                                "true",
                                "Give the task MLSteam's $JOB_DIR, param.yml, $METRICS_PATH and metrics in the log."),
                        StepFlag.switchTo(
                                72,
                                "--placeholders",
                                "placeholders",
                                "The same, and replace the words JOB_DIR, DATASET_DIR and JOB_ID in the command.")));
    }

    @Override
    public UnaryOperator<Yaml.Mapping> rewriter(Path folder) {
        return MlSteamExtension::withConventions;
    }

    private static Yaml.Mapping withConventions(Yaml.Mapping step) {
        String mode = step.text("mlsteam").orElseThrow().toLowerCase(Locale.ROOT);
        SourceLocation where = step.at("mlsteam");
        if (mode.equals("false")) {
            // Without the key, the task may run in place.
            return step.without(List.of("mlsteam"));
        }
        if (!mode.equals("true") && !mode.equals("placeholders")) {
            throw where.error("'mlsteam' must be true, false or placeholders");
        }
        var setup = new ArrayList<>(List.of(YamlConverter.tree(SETUP, where)));
        setup.addAll(step.list("setup"));
        var outputs = new ArrayList<>(step.list("outputs"));
        outputs.add(YamlConverter.tree(JOB_DIR, where));
        List<String> run = step.list("run").stream()
                .map(it -> it.asText("run"))
                .map(it -> mode.equals("true") ? it : withPlaceholders(it))
                .toList();
        return step.with("setup", YamlConverter.tree(setup, step.at("setup")))
                .with("outputs", YamlConverter.tree(outputs, where))
                .with("run", YamlConverter.tree(run, step.at("run")))
                .with("log_metrics", step.get("log_metrics").orElse(YamlConverter.tree(true, where)));
    }

    /** Turns each placeholder that stands as a word into its variable, quoted to suit the place. */
    private static String withPlaceholders(String script) {
        var text = new StringBuilder();
        char quote = ' ';
        for (int i = 0; i < script.length(); i++) {
            int at = i;
            String word = PLACEHOLDERS.stream()
                    .filter(it -> standsAt(script, at, it))
                    .findFirst()
                    .orElse(null);
            char next = script.charAt(i);
            if (word != null) {
                String variable = "${" + word + "}";
                text.append(quote == '"' ? variable : quote == ' ' ? '"' + variable + '"' : "'\"" + variable + "\"'");
                i += word.length() - 1;
            } else if (next == '\\' && quote != '\'' && i + 1 < script.length()) {
                text.append(next).append(script.charAt(++i));
            } else {
                quote = quote == ' ' && (next == '"' || next == '\'') ? next : next == quote ? ' ' : quote;
                text.append(next);
            }
        }
        return text.toString();
    }

    private static boolean standsAt(String script, int at, String word) {
        int end = at + word.length();
        return script.startsWith(word, at)
                && !script.substring(Math.max(0, at - 2), at).matches("(?s).?[\\w$]|\\$\\{")
                && !script.substring(end, Math.min(script.length(), end + 1)).matches("[\\w=]");
    }
}
