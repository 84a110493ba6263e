package dev.sortie.spec.params;

import dev.sortie.model.Glob;
import dev.sortie.model.Spelling;
import dev.sortie.model.Tree;
import dev.sortie.model.Value;
import dev.sortie.model.plan.EnvValue;
import dev.sortie.model.plan.Templates;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The parameters that a step's fields may refer to as <code>${name}</code>. */
public record ParamScope(Map<String, Value> fixed, Set<String> swept) {

    /** Text that is filled in for each task. */
    public String template(Yaml value, String key) {
        String text = value.asText(key);
        for (String name : Templates.names(text)) {
            if (!fixed.containsKey(name) && !swept.contains(name)) {
                String hint = name.equals(name.toUpperCase(Locale.ROOT))
                        ? "; the shell's variables work only in 'run', 'setup', 'check' and 'env', and $${ gives a plain ${"
                        : Spelling.hint(
                                name,
                                Stream.concat(fixed.keySet().stream(), swept.stream())
                                        .toList());
                throw value.where().error("there is no parameter '" + name + "'" + hint);
            }
        }
        return text;
    }

    /** The same for a value under {@code env}, which may also name the task's variables. */
    public String envValue(Yaml value, String key) {
        String text = value.asText(key);
        var names = new HashSet<>(swept);
        names.addAll(fixed.keySet());
        return value.where().locate(() -> EnvValue.parse(text, names)).template();
    }

    /** Text that is the same for all tasks of the step. */
    public String fixed(Yaml value, String key) {
        return Templates.fill(sameForAll(value, key), fixed);
    }

    public String fixedGlob(Yaml value, String key) {
        var escaped = new HashMap<String, Value>();
        fixed.forEach((name, it) -> escaped.put(name, Value.string(Glob.escape(it.text()))));
        return Templates.fill(sameForAll(value, key), escaped);
    }

    private String sameForAll(Yaml value, String key) {
        String text = template(value, key);
        Templates.names(text).stream()
                .filter(name -> !fixed.containsKey(name))
                .findFirst()
                .ifPresent(name -> {
                    throw value.where()
                            .error("'" + key + "' is the same for all tasks of a step, so it can't use ${" + name + "}"
                                    + (key.equals("files") ? "; use 'inputs'" : ""));
                });
        return text;
    }

    /** A path that must stay inside the workspace, without a leading "./" or a trailing slash. */
    public static String inside(String path, SourceLocation where, String otherwise) {
        String plain = path.replaceAll("^(\\./)+|/+$", "");
        if (!Tree.isInside(plain)) {
            throw where.error("'" + path + "' is not a path inside the task's folder; use a relative path without '..'"
                    + otherwise);
        }
        return plain;
    }
}
