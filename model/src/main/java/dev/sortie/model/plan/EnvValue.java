package dev.sortie.model.plan;

import dev.sortie.model.Shell;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Value;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A value under {@code env}, as a plan holds it: one of {@link Templates}, in which <code>${env:NAME}</code> also stands for
 * a variable of the task, and <code>${$}</code> for a dollar sign. Only the node knows such a variable.
 */
public record EnvValue(String template) {
    private static final Pattern TYPED =
            Pattern.compile("\\$\\$\\{?|\\$\\(|\\$([A-Za-z_]\\w*)|\\$\\{([^{}]*)}|^~(?=/|$)");
    private static final Pattern STORED = Pattern.compile("\\$\\$\\{|\\$\\{(?:env:(\\w+)|\\$)}");

    /** Text that {@link #parse} takes as exactly this. */
    public static String escape(String text) {
        return text.replace("$", "$$");
    }

    /** Reads what a user typed. A name is a parameter if there is one of that name, and otherwise a variable. */
    public static EnvValue parse(String typed, Set<String> params) {
        return new EnvValue(TYPED.matcher(typed).replaceAll(it -> Matcher.quoteReplacement(stored(it, params))));
    }

    private static String stored(MatchResult typed, Set<String> params) {
        String name = typed.group(1) != null ? typed.group(1) : typed.group(2);
        if (name == null) {
            return switch (typed.group()) {
                case "$$" -> "${$}";
                case "~" -> "${env:HOME}";
                case "$(" ->
                    throw SortieException.badInput(
                            "'env' runs no commands; export the variable under 'setup', or write $$( for a plain $(");
                default -> typed.group();
            };
        }
        if (params.contains(name.replaceFirst("^json:", ""))) {
            return "${" + name + "}";
        }
        if (name.matches("(?s)\\w+:?[-=+?].*")) {
            throw SortieException.badInput("'env' takes only plain variables; export ${" + name
                    + "} under 'setup', or write $${ for a plain ${");
        }
        boolean lowerCase = !name.equals(name.toUpperCase(Locale.ROOT));
        if (!Shell.isIdentifier(name)
                || (lowerCase && Spelling.closest(name, params).isPresent())) {
            throw SortieException.badInput(
                    "there is no parameter or variable '" + name + "'" + Spelling.hint(name, params));
        }
        return "${env:" + name + "}";
    }

    /** The variables that it takes from the node. */
    public List<String> variables() {
        return STORED.matcher(template)
                .results()
                .map(it -> it.group(1))
                .filter(Objects::nonNull)
                .toList();
    }

    /** The value, unless it takes a variable from the node. */
    public Optional<String> text(Map<String, Value> params) {
        return !variables().isEmpty()
                ? Optional.empty()
                : Optional.of(join(it -> Templates.fill(it, params), it -> it));
    }

    /** A word from which sh makes the value. It fails for a variable that is not set, unless that is the one being extended. */
    public String shellWord(String name, Map<String, Value> params) {
        return join(
                it -> Shell.quoteLines(Templates.fill(it, params)),
                it -> it.equals(name)
                        ? "\"${" + it + "-}\""
                        : "\"${" + it + "?is not set, and env needs it for " + name + "}\"");
    }

    private String join(UnaryOperator<String> text, UnaryOperator<String> variable) {
        var joined = new StringBuilder();
        Matcher place = STORED.matcher(template);
        int from = 0;
        while (place.find()) {
            if (!place.group().equals("$${")) {
                joined.append(text.apply(template.substring(from, place.start())))
                        .append(place.group(1) == null ? text.apply("$") : variable.apply(place.group(1)));
                from = place.end();
            }
        }
        return joined.append(text.apply(template.substring(from))).toString();
    }
}
