package dev.sortie.importers.mlsteam;

import dev.sortie.model.Tree;
import dev.sortie.spec.importer.ExperimentImporter;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.params.NumberRange;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Translates MLSteam's {@code mlsteam.yml} into an experiment of one step. */
public final class MlSteamImporter implements ExperimentImporter {
    private static final List<String> KEYS =
            List.of("command", "params", "params_definition", "name", "description", "env", "gpu", "hashtag", "input");

    @Override
    public List<String> tools() {
        return List.of("MLSteam");
    }

    @Override
    public int priority() {
        return -20;
    }

    @Override
    public Optional<String> defaultFileName() {
        return Optional.of("mlsteam.yml");
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return root.has("command") && Stream.of("steps", "machine", "resources").noneMatch(root::has);
    }

    @Override
    public Yaml.Mapping translate(Yaml.Mapping root, ImportNotes notes) {
        root.allowOnly(KEYS, "an MLSteam file");
        SourceLocation where = root.where();
        Yaml.Mapping step = Yaml.Mapping.empty(where)
                .with("run", root.get("command").orElseThrow())
                .with("mlsteam", new Yaml.Scalar("placeholders", true, where));
        Yaml.Mapping matrix = Yaml.Mapping.empty(where);
        for (var param : root.mapping("params").entries().entrySet()) {
            List<Yaml> values = param.getValue().asList();
            List<Yaml> first =
                    values.stream().limit(1).map(MlSteamImporter::typed).toList();
            // Alone in a matrix, text such as 1..5 would be a range even in quotes.
            if (first.stream().anyMatch(it -> NumberRange.matches(it.asValue().text()))) {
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
}
