package dev.sortie.spec.params;

import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.Value;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses a value that is plainly a sweep in another tool's syntax, which would otherwise run as one task with that text. */
public final class SweepSyntax {
    private static final String NUMBER = "[-+]?(?:\\d++(?:\\.\\d++)?|\\.\\d++)(?:[eE][-+]?\\d++)?";
    private static final String PACKAGE = "(?:\\w++\\.){0,3}";
    private static final String BETWEEN = "(?: *+(?:\\.{2,3}[=<]?|\u2026) *+| to )";

    /** 0.1..0.5, 1...5, 1 to 5, {1..5}, range(1, 5), $(seq 5) and a list comprehension. */
    private static final Pattern RANGE = Pattern.compile(
            String.join(
                    "|",
                    NUMBER + BETWEEN + NUMBER + "(?:(?:" + BETWEEN + "|[:/]| by | step )" + NUMBER + ")?",
                    "\\{[-\\w]++\\.\\.[-\\w.]++}",
                    "(?:list\\()?" + PACKAGE
                            + "(?:x?range|arange|linspace|logspace|geomspace|seq|choice|grid_search)\\(.*",
                    "(?:\\$\\(|`)?seq +[-\\d].*",
                    "\\[[^]]+? for \\w++ in .*"),
            Pattern.DOTALL);

    /** Among other values these can be honest text, as in [uniform(0,1), normal(0,1)] or [1:1, 1:2]. */
    private static final Pattern DISTRIBUTION = Pattern.compile(
            PACKAGE + "(?:q?(?:log_?)?(?:uniform|randint)|interval|suggest_\\w++|glob|c)\\(.*|[a-z]\\.\\.[a-z]",
            Pattern.DOTALL);

    /** Python, MATLAB, R and Slurm. A number with a leading zero is part of a time or a date. */
    private static final Pattern BOUNDS =
            Pattern.compile("(?!0\\d)(" + NUMBER + ")[:-](?!0\\d)(" + NUMBER + ")(?:[:%](?!0\\d)(" + NUMBER + "))?");

    private static final Pattern BRACES = Pattern.compile("[^\\s{}]*+\\{[-\\w]++\\.\\.[-\\w.]++}\\S*+|\\{[^{}:]*+}");
    private static final Pattern WORDS = Pattern.compile("[\\w.+-]++(?:, *+[\\w.+-]++)++");

    /** The keys with which W&amp;B, Ray Tune, Optuna and others describe a parameter. */
    private static final Set<String> SPACE_KEYS = Set.of(
            "values",
            "value",
            "choices",
            "choice",
            "grid_search",
            "distribution",
            "range",
            "min",
            "max",
            "low",
            "high",
            "start",
            "stop",
            "end",
            "from",
            "to",
            "step",
            "num",
            "log",
            "uniform",
            "loguniform");

    private static final String OWN_FORMS = "list the values, or write a range such as 1..5, 1..9..2 or 0.1..0.5..0.1";

    private SweepSyntax() {}

    /** Checks all that is written for one name of a matrix. */
    static void checkAxis(String name, Yaml written) {
        if (written instanceof Yaml.Mapping mapping
                && SPACE_KEYS.containsAll(mapping.entries().keySet())) {
            throw written.where()
                    .error("'" + name + "' is described as in another tool; " + OWN_FORMS
                            + ". If this mapping is one value, put it in [ ]");
        }
        if (unquoted(written).filter(WORDS.asMatchPredicate()).isPresent()) {
            throw refusal(name, written, "would be one value; put the values in [ ]");
        }
        List<Yaml> items = written.asList();
        for (Yaml item : items) {
            if (isBraceExpansion(item)
                    || unquoted(item)
                            .filter(it -> !NumberRange.matches(it) && isSweep(it, items.size() == 1))
                            .isPresent()) {
                throw refusal(name, item, "is not a sweep that Sortie knows; " + OWN_FORMS);
            }
        }
    }

    /** Checks the one value of a fixed parameter, where more text is honest than in a matrix. */
    public static void checkFixed(String name, Yaml written) {
        Optional<String> text = isBraceExpansion(written) ? Optional.of(shown(written)) : unquoted(written);
        if (text.filter(RANGE.asMatchPredicate()).isPresent()) {
            throw refusal(
                    name,
                    written,
                    "looks like a sweep, but '" + name
                            + "' has one value; sweep it with 'matrix' or --matrix, and a range such as 1..5");
        }
    }

    private static boolean isSweep(String text, boolean alone) {
        return RANGE.matcher(text).matches()
                || text.matches("\\.\\.\\.|\u2026")
                || (BRACES.matcher(text).matches() && (text.contains("..") || text.contains(",")))
                || (alone && (DISTRIBUTION.matcher(text).matches() || hasRisingBounds(text)));
    }

    /** 16:9 is a ratio and 2024-12 a month, while 1:10 and 0:0.1:1 count up. */
    private static boolean hasRisingBounds(String text) {
        Matcher bounds = BOUNDS.matcher(text);
        return bounds.matches() && Double.parseDouble(bounds.group(1)) < Double.parseDouble(bounds.group(2));
    }

    /** YAML reads the shell's {1..5} and {a,b} as mappings without values. */
    static boolean isBraceExpansion(Yaml value) {
        return value instanceof Yaml.Mapping mapping
                && !mapping.entries().isEmpty()
                && mapping.entries().values().stream().allMatch(Yaml::isLeftEmpty);
    }

    private static Optional<String> unquoted(Yaml value) {
        return value instanceof Yaml.Scalar scalar && scalar.plain() ? Optional.of(scalar.text()) : Optional.empty();
    }

    private static String shown(Yaml value) {
        return value instanceof Yaml.Mapping mapping
                ? "{" + String.join(",", mapping.entries().keySet()) + "}"
                : value.asText("a value");
    }

    private static SortieException refusal(String name, Yaml value, String problem) {
        String text = shown(value);
        String quoted = value.where().line() == 0
                ? Shell.quote(name + "=" + OptionValues.quote(text))
                : Value.string(text).toJson();
        return value.where().error("'" + text + "' " + problem + ". If it is text, put it in quotes: " + quoted);
    }
}
