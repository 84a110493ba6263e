package dev.sortie.importers.nmtwizard;

import dev.sortie.files.Disk;
import dev.sortie.spec.importer.ImportNotes;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.importer.Importer;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Converts a service of nmt-wizard, or the defaults of all services, into config. */
public final class NmtServiceImporter implements Importer {
    @Override
    public List<String> tools() {
        return List.of("nmt-wizard");
    }

    /** A launch may name registries too, so {@link NmtLaunchImporter} is asked first. */
    @Override
    public int priority() {
        return -41;
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return NmtService.matches(root);
    }

    @Override
    public ImportResult convert(Path file, Yaml.Mapping root) {
        var notes = new ImportNotes();
        NmtConfig config = services(file, root, notes);
        return new ImportResult(
                YamlConverter.text(config.sections())
                        + "# For nmt-wizard's client and launches. This line alone also gives all of the above:\n# "
                        + YamlConverter.text(Map.of(
                                "nmt_wizard",
                                Disk.parent(file.toAbsolutePath().normalize()).toString())),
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
