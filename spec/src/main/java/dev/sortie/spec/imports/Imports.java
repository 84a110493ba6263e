package dev.sortie.spec.imports;

import dev.sortie.files.Disk;
import dev.sortie.spec.dpdispatcher.DpImport;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importer;
import dev.sortie.spec.importer.Importers;
import dev.sortie.spec.nmtwizard.NmtChain;
import dev.sortie.spec.nmtwizard.NmtConfig;
import dev.sortie.spec.nmtwizard.NmtService;
import dev.sortie.spec.yaml.JsonReader;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Tells which tool a file is from, and what it comes to. */
public final class Imports {
    private Imports() {}

    public static ImportResult read(Path file) {
        Yaml.Mapping root = JsonReader.readEither(file, file.toString());
        Path whole = file.toAbsolutePath().normalize();
        Optional<Importer> importer = Importers.recognising(root);
        if (importer.isPresent()) {
            return importer.get().convert(file, root);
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
        return new ImportResult(
                YamlConverter.text(config.sections())
                        + "# For nmt-wizard's client and launches. This line alone also gives all of the above:\n# "
                        + YamlConverter.text(
                                Map.of("nmt_wizard", Disk.parent(whole).toString())),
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
