package dev.sortie.importers.dockex;

import dev.sortie.files.Disk;
import dev.sortie.model.Tree;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importer;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Shows the step that uses a module, given the module's JSON file. */
public final class DockexImporter implements Importer {
    @Override
    public List<String> tools() {
        return List.of("Dockex");
    }

    @Override
    public int priority() {
        return -30;
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return root.has("output_pathnames");
    }

    @Override
    public ImportResult convert(Path file, Yaml.Mapping root) {
        Path folder = Path.of("")
                .toAbsolutePath()
                .relativize(Disk.parent(file.toAbsolutePath().normalize()));
        String name = String.valueOf(file.getFileName()).replaceFirst("(?i)\\.json$", "");
        boolean placed = folder.endsWith(name) && Tree.isInside(folder.toString());
        DockexModule module = DockexModule.of(placed ? folder.toString() : "modules/" + name, root);
        var notes =
                new ArrayList<>(placed ? List.of() : List.of("put this file and its Dockerfile in modules/" + name));
        notes.addAll(module.notes());
        return new ImportResult("", module.example(), List.of(), notes);
    }
}
