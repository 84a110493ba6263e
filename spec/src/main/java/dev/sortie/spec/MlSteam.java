package dev.sortie.spec;

import dev.sortie.model.Tree;
import dev.sortie.spec.yaml.ImportNotes;
import dev.sortie.spec.yaml.Plain;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** MLSteam's conventions for jobs and its {@code mlsteam.yml}, put in terms of Sortie's own keys. */
public final class MlSteam {
    static final String FILE = "mlsteam.yml";

    private static final String JOB_DIR = "job_dir";
    /** The parameters' JSON is also YAML. */
    private static final String SETUP = """
            export JOB_DIR="$PWD/job_dir" JOB_ID="$SORTIE_RUN" METRICS_PATH="$SORTIE_METRICS"
            mkdir -p job_dir; cat "$SORTIE_PARAMS" >job_dir/param.yml
            { printf 'params: '; cat "$SORTIE_PARAMS"; } >mlsteam.yml""";

    private static final List<String> PLACEHOLDERS = List.of("JOB_DIR", "DATASET_DIR", "JOB_ID");
    private static final List<String> KEYS =
            List.of("command", "params", "params_definition", "name", "description", "env", "gpu", "hashtag", "input");

    private MlSteam() {}

    public static boolean matches(Yaml.Mapping root) {
        return root.has("command") && Stream.of("steps", "machine", "resources").noneMatch(root::has);
    }

    /** The experiment that the file stands for. */
    public static Yaml.Mapping translate(Yaml.Mapping root) {
        return translate(root, new ImportNotes());
    }

    /** What of the file the experiment does not carry. */
    public static List<String> notes(Yaml.Mapping root) {
        var notes = new ImportNotes();
        translate(root, notes);
        return notes.complete(
                root, (changed, unread) -> translate(changed, unread).asValue());
    }

    private static Yaml.Mapping translate(Yaml.Mapping root, ImportNotes notes) {
        root.allowOnly(KEYS, "an MLSteam file");
        SourceLocation where = root.where();
        Yaml.Mapping step = Yaml.Mapping.empty(where)
                .with("run", root.get("command").orElseThrow())
                .with("mlsteam", new Yaml.Scalar("placeholders", true, where));
        Yaml.Mapping matrix = Yaml.Mapping.empty(where);
        for (var param : root.mapping("params").entries().entrySet()) {
            List<Yaml> values = param.getValue().asList();
            List<Yaml> first = values.stream().limit(1).map(MlSteam::typed).toList();
            // Alone in a matrix, text such as 1..5 would be a range even in quotes.
            if (first.stream().anyMatch(it -> Range.matches(it.asValue().text()))) {
                step = step.with("params", step.mapping("params").with(param.getKey(), first.get(0)));
            } else {
                matrix = matrix.with(
                        param.getKey(),
                        new Yaml.Sequence(first, param.getValue().where()));
            }
            if (values.size() > 1) {
                values.stream().skip(1).forEach(notes::explain);
                notes.add(
                        param.getValue().where(),
                        "as in MLSteam, '" + param.getKey() + "' takes the first of its values; --set " + param.getKey()
                                + "=A,B sweeps it");
            }
        }
        step = step.with("matrix", matrix);
        if (root.has("env")) {
            step = step.with("image", root.get("env").orElseThrow());
        }
        if (root.has("gpu")) {
            step = step.with(
                    "resources",
                    Yaml.Mapping.empty(root.at("gpu"))
                            .with("gpus", root.get("gpu").orElseThrow()));
        }
        Stream.of("params_definition", "description", "hashtag")
                .forEach(key -> notes.drop(root, key, "it only describes the job in MLSteam's pages"));
        Yaml.Mapping experiment = Yaml.Mapping.empty(where);
        if (root.has("name")) {
            experiment = experiment.with("name", root.get("name").orElseThrow());
        }
        return experiment.with("steps", Yaml.Mapping.empty(where).with("train", withDatasets(step, root, notes)));
    }

    /** MLSteam reads YAML 1.1, which has more words for true and false, and no sweeps: other text is only text. */
    private static Yaml typed(Yaml value) {
        if (!(value instanceof Yaml.Scalar scalar) || value.asValue().json()) {
            return value;
        }
        boolean yes = scalar.text().matches("[Yy]es|YES|[Oo]n|ON");
        boolean bool = scalar.plain() && (yes || scalar.text().matches("[Nn]o|NO|[Oo]ff|OFF"));
        return new Yaml.Scalar(bool ? Boolean.toString(yes) : scalar.text(), bool, scalar.where());
    }

    /** The first bucket is the job's dataset. Any whose place is relative is also an input there. */
    private static Yaml.Mapping withDatasets(Yaml.Mapping job, Yaml.Mapping root, ImportNotes notes) {
        Yaml.Mapping step = job;
        for (Yaml item : root.list("input")) {
            Yaml.Mapping input = item.asMapping("input").allowOnly(List.of("source", "dest"), "an input");
            String bucket = input.text("source")
                    .orElseThrow(() -> item.where().error("an input needs a 'source', the name of a dataset"));
            String dest = input.text("dest").orElse("/dataset").replaceAll("^(\\./)+|(?<=.)/+$", "");
            boolean first = !step.has("dataset");
            if (first) {
                step = step.with("dataset", new Yaml.Scalar(bucket, false, item.where()));
            }
            String name = Tree.isInside(dest) ? dest : bucket;
            if (Tree.isInside(dest) || !first) {
                step = step.with(
                        "inputs",
                        step.mapping("inputs").with(name, new Yaml.Scalar("data://" + bucket, false, item.where())));
            }
            if (!Tree.isInside(dest) && !(first && dest.equals("/dataset") && root.has("env"))) {
                input.get("dest").ifPresent(notes::explain);
                notes.add(
                        item.where(),
                        "the dataset '" + bucket + "' is at " + (first ? "$DATASET_DIR" : "./" + name) + ", not at "
                                + dest);
            }
        }
        return step;
    }

    /** A step's keys, with what its key {@code mlsteam} stands for. */
    static Yaml.Mapping conventions(Yaml.Mapping job) {
        String mode = job.text("mlsteam").orElse("false").toLowerCase(Locale.ROOT);
        SourceLocation where = job.at("mlsteam");
        if (mode.equals("false")) {
            return job.without(List.of("mlsteam"));
        }
        if (!mode.equals("true") && !mode.equals("placeholders")) {
            throw where.error("'mlsteam' must be true, false or placeholders");
        }
        var setup = new ArrayList<>(List.of(Plain.tree(SETUP, where)));
        setup.addAll(job.list("setup"));
        var outputs = new ArrayList<>(job.list("outputs"));
        outputs.add(Plain.tree(JOB_DIR, where));
        List<String> run = job.list("run").stream()
                .map(it -> it.asText("run"))
                .map(it -> mode.equals("true") ? it : withPlaceholders(it))
                .toList();
        return job.with("setup", Plain.tree(setup, where))
                .with("outputs", Plain.tree(outputs, where))
                .with("run", Plain.tree(run, job.at("run")))
                .with("log_metrics", job.get("log_metrics").orElse(Plain.tree(true, where)));
    }

    /** Turns each placeholder that stands as a word into its variable, quoted to suit the place. */
    static String withPlaceholders(String script) {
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
