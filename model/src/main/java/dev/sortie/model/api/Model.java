package dev.sortie.model.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.TaskId;
import dev.sortie.model.Value;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A checkpoint in the catalogue.
 *
 * @param team null for one from an index, which everyone sees
 * @param entry its entry in Luminoth's format, less {@code source} and {@code status}
 * @param index the address of the index that lists it
 * @param tree its files, once the server has them
 */
public record Model(
        String id,
        Status status,
        @Nullable String team,
        Map<String, Value> entry,
        @Nullable String index,
        @Nullable Hash tree,
        long bytes,
        @Nullable Provenance provenance) {
    /** Given in place of a team, it chooses among the models that everyone sees. */
    public static final String SHARED = "-";

    /** A model that is not {@code LOCAL} is remote. */
    public enum Status {
        LOCAL,
        NOT_DOWNLOADED,
        DOWNLOADED;

        public String label() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    /**
     * The task that made a model.
     *
     * @param code the tree of its snapshot, which is kept as long as the model
     * @param inputs each one's source, with what it was resolved to
     */
    public record Provenance(
            RunId run,
            TaskId task,
            String command,
            @Nullable String image,
            Map<String, Value> params,
            Map<String, Value> metrics,
            @Nullable Hash code,
            Map<String, String> inputs) {
        public Provenance withCode(Hash other) {
            return new Provenance(run, task, command, image, params, metrics, other, inputs);
        }
    }

    /** A model to add from a task's output, at {@code run://RUN/TASK[/PATH]}, or from an upload. */
    public record Addition(
            @Nullable String output,
            @Nullable Uploaded uploaded,
            @Nullable String team,
            Map<String, String> fields) {}

    /** Fields to set, as {@code sortie model edit} names them. */
    public record Edit(Map<String, String> fields) {}

    /** The model that a name means, with a notice if others have that name too. */
    public record Found(Model model, @Nullable String notice) {}

    /** What a refresh changed, by id, and why some indexes or entries were passed over. */
    public record Refreshed(
            List<String> added,
            List<String> updated,
            List<String> dropped,
            List<String> madeLocal,
            List<String> problems) {}

    public Model {
        entry = Collections.unmodifiableMap(new LinkedHashMap<>(entry));
    }

    /** Empty if the entry lacks it. */
    public String field(String name) {
        Value value = entry.getOrDefault(name, Value.NULL);
        return value.equals(Value.NULL) ? "" : value.text();
    }

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public String alias() {
        return field("alias");
    }

    @JsonProperty(access = JsonProperty.Access.READ_ONLY)
    public String source() {
        return status == Status.LOCAL ? "local" : "remote";
    }

    public Model listedAs(Map<String, Value> fields, @Nullable String by) {
        return new Model(id, status, team, fields, by, tree, bytes, provenance);
    }

    public Model with(Status next, @Nullable Hash files, long size) {
        return new Model(id, next, team, entry, next == Status.LOCAL ? null : index, files, size, provenance);
    }
}
