package dev.sortie.model.plan;

import dev.sortie.model.Glob;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Texts in which <code>${name}</code> stands for a parameter, <code>${json:name}</code> for the same as JSON, and <code>$${</code> for those two characters. */
public final class Templates {
    private static final Pattern PLACE = Pattern.compile("\\$\\$\\{|\\$\\{([^{}]*)}");

    private static final String AS_JSON = "json:";

    private Templates() {}

    /** A template that stands for exactly this text. */
    public static String escape(String text) {
        return text.replace("${", "$${");
    }

    public static boolean hasNames(String template) {
        return template.contains("${") && !names(template).isEmpty();
    }

    public static List<String> names(String template) {
        return PLACE.matcher(template)
                .results()
                .map(it -> it.group(1))
                .filter(Objects::nonNull)
                .map(it -> it.replaceFirst("^" + AS_JSON, ""))
                .toList();
    }

    public static String fill(String template, Map<String, Value> params) {
        return replace(template, name -> value(name, params));
    }

    /** A path inside the workspace. */
    public static String fillPath(String template, Map<String, Value> params) {
        return inside(fill(template, params));
    }

    /** A glob inside the workspace, in which the parameters' own characters are never wildcards. */
    public static Glob fillGlob(String template, Map<String, Value> params) {
        return new Glob(inside(replace(template, name -> Glob.escape(value(name, params)))));
    }

    /** A glob that matches whatever the template could become. */
    public static Glob anyValue(String template) {
        return new Glob(replace(template, name -> "*"));
    }

    private static String inside(String path) {
        if (!Tree.isInside(path)) {
            throw SortieException.badInput(
                    "'" + path + "' is not a path inside the workspace; use a relative path without '..'");
        }
        return path;
    }

    private static String value(String name, Map<String, Value> params) {
        Value value = params.get(name.startsWith(AS_JSON) ? name.substring(AS_JSON.length()) : name);
        if (value == null) {
            throw SortieException.badInput(
                    "there is no parameter '" + name + "'" + Spelling.hint(name, params.keySet()));
        }
        return name.startsWith(AS_JSON) ? value.toJson() : value.text();
    }

    private static String replace(String template, UnaryOperator<String> value) {
        if (!template.contains("${")) {
            return template;
        }
        return PLACE.matcher(template)
                .replaceAll(it -> Matcher.quoteReplacement(it.group(1) == null ? "${" : value.apply(it.group(1))));
    }
}
