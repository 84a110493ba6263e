package dev.sortie.importers.nmtwizard;

import dev.sortie.client.SortieClient;
import dev.sortie.client.importer.RunCommand;
import dev.sortie.client.importer.SubmittingImporter;
import dev.sortie.files.Disk;
import dev.sortie.files.snapshot.Snapshots;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.NmtLaunch;
import dev.sortie.model.api.Uploaded;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Sends a launch of nmt-wizard to the server, which has the services that it is expanded against. */
public final class NmtLaunchImporter implements SubmittingImporter {
    @Override
    public List<String> tools() {
        return List.of("nmt-wizard");
    }

    @Override
    public Optional<String> runHelp() {
        return Optional.of("a launch of nmt-wizard");
    }

    @Override
    public int priority() {
        return -40;
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return NmtChain.matches(root);
    }

    @Override
    public ImportResult convert(Path file, Yaml.Mapping root) {
        throw root.where()
                .error("this is a launch of nmt-wizard; run it with 'sortie run " + file + " --pool SERVICE'");
    }

    @Override
    public int run(Path file, Yaml.Mapping root, RunCommand command) throws IOException {
        List<String> pools = command.options().pools();
        if (pools.size() != 1 || command.hasPlanOptions()) {
            throw SortieException.badInput(
                    "a launch of nmt-wizard takes its service as --pool, and of the other options only --team and --detach");
        }
        RunId id = command.options().ids().idFor(root.text("name").orElse("nmt"));
        command.noteUnused(NmtChain.unusedKeys(root));
        var launch = new NmtLaunchFile(file, root);
        SortieClient client = command.client();
        Uploaded attachments =
                client.catalogue().upload(id, Snapshots.of(launch.attachments, Disk.parent(file), command.home()));
        client.launchNmt(id, new NmtLaunch(pools.get(0), launch.content(), attachments, command.team()))
                .tasks()
                .forEach(command::note);
        return command.follow(client.run(id.text()));
    }
}
