package dev.sortie.spec.imports;

import dev.sortie.files.Disk;
import dev.sortie.model.Tree;
import dev.sortie.spec.DockexModule;
import dev.sortie.spec.Imported;
import dev.sortie.spec.MlSteam;
import dev.sortie.spec.dpdispatcher.DpImport;
import dev.sortie.spec.nmtwizard.NmtChain;
import dev.sortie.spec.nmtwizard.NmtConfig;
import dev.sortie.spec.nmtwizard.NmtService;
import dev.sortie.spec.yaml.ImportNotes;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Plain;
import dev.sortie.spec.yaml.Yaml;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Tells which tool a file is from, and what it comes to. */
public final class Imports {
    private Imports() {}

    public static Imported read(Path file) {
        Yaml.Mapping root = JsonReader.readEither(file, file.toString());
        Path whole = file.toAbsolutePath().normalize();
        if (MlSteam.matches(root)) {
            return new Imported("", Plain.text(MlSteam.translate(root)), List.of(), MlSteam.notes(root));
        }
        if (DockexModule.matches(root)) {
            Path folder = Path.of("").toAbsolutePath().relativize(Disk.parent(whole));
            String name = String.valueOf(file.getFileName()).replaceFirst("(?i)\\.json$", "");
            boolean placed = folder.endsWith(name) && Tree.isInside(folder.toString());
            DockexModule module = DockexModule.of(placed ? folder.toString() : "modules/" + name, root);
            var notes = new ArrayList<>(
                    placed ? List.of() : List.of("put this file and its Dockerfile in modules/" + name));
            notes.addAll(module.notes());
            return new Imported("", module.example(), List.of(), notes);
        }
        if (root.has("checkpoints")) {
            return new Imported(
                    Plain.text(Map.of("model_indexes", List.of(whole.toString()))),
                    "",
                    List.of(),
                    List.of(
                            "'sortie model refresh' then lists its models; one without a 'url' has to be exported from Luminoth, for 'sortie model import'"));
        }
        if (NmtChain.matches(root)) {
            throw root.where()
                    .error("this is a launch of nmt-wizard; run it with 'sortie run " + file + " --pool SERVICE'");
        }
        if (!NmtService.matches(root)) {
            return DpImport.read(file);
        }
        var notes = new ImportNotes();
        NmtConfig config = services(file, root, notes);
        return new Imported(
                Plain.text(config.sections())
                        + "# For nmt-wizard's client and launches. This line alone also gives all of the above:\n# "
                        + Plain.text(Map.of("nmt_wizard", Disk.parent(whole).toString())),
                "",
                config.variables(),
                notes.complete(
                        root,
                        (changed, unread) -> services(file, changed, unread).result()));
    }

    private static NmtConfig services(Path file, Yaml.Mapping root, ImportNotes notes) {
        return root.has("module")
                ? new NmtConfig(notes).add(NmtService.of(file, root, notes))
                : new NmtConfig(notes).addShared(root);
    }
}
