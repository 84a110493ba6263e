package dev.sortie.importers.nmtwizard;

import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.yaml.SourceLocation;
import dev.sortie.spec.yaml.Yaml;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Copies values from a service into Sortie's keys, and keeps what has to be said about them. */
final class NmtValues {
    /** The variable that stands for each secret. */
    final Map<String, String> variables = new LinkedHashMap<>();

    final ImportNotes notes;
    private final boolean printed;

    NmtValues(boolean printed, ImportNotes notes) {
        this.notes = notes;
        this.printed = printed;
    }

    static String required(Yaml.Mapping from, String key) {
        return from.text(key).orElseThrow(() -> from.where().error("this needs a '" + key + "'"));
    }

    void copy(Yaml.Mapping from, String key, Map<String, Object> to, String as) {
        from.text(key).ifPresent(text -> {
            boolean hidden = printed && NmtService.PRIVATE.matcher(text).find();
            if (hidden) {
                note(from, key, "it is private, and '" + as + "' takes no variable; write it in yourself");
            }
            to.put(as, hidden ? "PRIVATE" : NmtService.revealed(text));
        });
    }

    void copySecret(Yaml.Mapping from, String key, Map<String, Object> to, String as) {
        from.text(key).ifPresent(text -> to.put(as, secret(NmtService.revealed(text), key, from.at(key))));
    }

    Object secret(String text, String key, SourceLocation where) {
        if (!printed) {
            return text;
        }
        String name = "NMT_" + key.replaceAll("\\W", "_").toUpperCase(Locale.ROOT) + "_" + (variables.size() + 1);
        return Map.of(
                "env",
                variables.computeIfAbsent(key + text, it -> name + " (" + where + ")")
                        .split(" ")[0]);
    }

    Map<String, Object> aws(Yaml.Mapping place, String region, Yaml.Mapping login, String id, String key) {
        var keys = new LinkedHashMap<String, Object>();
        copy(place, region, keys, "region");
        copySecret(login, id, keys, "access_key");
        copySecret(login, key, keys, "secret_key");
        return keys;
    }

    /** Says why a key is not carried over, if it is there. */
    void note(Yaml.Mapping from, String key, String why) {
        notes.drop(from, key, why);
    }
}
