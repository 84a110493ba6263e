package dev.sortie.spec.step;

import dev.sortie.spec.step.KeyDefinition.Trait;
import dev.sortie.spec.sweep.FolderMatcher;
import java.util.List;
import java.util.Optional;

/** The keys that only an entry of {@code tasks} has. */
final class ListedTaskKeys {
    /** {@link StepNames} has checked it. */
    static final StepKey<Optional<String>> NAME = KeyDefinition.of("name", """
            {"description": "What other tasks call this one.", "$ref": "#/definitions/identifier"}""").readBy(in -> in.keys.text("name"));

    static final StepKey<Optional<String>> FOLDER = KeyDefinition.of("folder", """
            {"description": "The folder that its workspace starts from and its outputs return to.", "$ref": "#/definitions/text"}""", Trait.LOCAL_PATHS)
            .readBy(in -> in.keys.parse("folder", it -> FolderMatcher.one(in.experiment.folder(), it)));

    static final StepKey<Optional<String>> INTO =
            KeyDefinition.of("into", """
            {"description": "Where the outputs of a task without a folder go.", "$ref": "#/definitions/text"}""", Trait.LOCAL_PATHS).readBy(ListedTaskKeys::into);

    static final List<StepKey<?>> ALL = List.of(NAME, FOLDER, INTO);

    private ListedTaskKeys() {}

    private static Optional<String> into(KeyContext in) {
        if (in.keys.has("folder") && in.keys.has("into")) {
            throw in.keys.at("into").error("a task's outputs return into its 'folder'; give 'into' only without one");
        }
        return in.keys.parse("into", it -> FolderMatcher.one(in.experiment.folder(), it));
    }
}
