package dev.sortie.importers.dpdispatcher;

import dev.sortie.client.SavedLogin;
import dev.sortie.client.importer.RunCommand;
import dev.sortie.client.importer.SubmittingImporter;
import dev.sortie.model.SortieException;
import dev.sortie.spec.config.ImportedPools;
import dev.sortie.spec.importer.ImportResult;
import dev.sortie.spec.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Runs DPDispatcher's submissions, and converts its machines and resources, and DP-GEN's, into config. */
public final class DpImporter implements SubmittingImporter {
    @Override
    public List<String> tools() {
        return List.of("DPDispatcher", "DP-GEN");
    }

    @Override
    public Optional<String> runHelp() {
        return Optional.of("a submission of DPDispatcher");
    }

    @Override
    public int priority() {
        return -50;
    }

    @Override
    public boolean recognises(Yaml.Mapping root) {
        return DpSubmission.matches(root);
    }

    /** A file of machines or resources has no key that marks it, so it is tried as one when no other importer knows it. */
    @Override
    public boolean isFallback() {
        return true;
    }

    @Override
    public ImportResult convert(Path file, Yaml.Mapping root) {
        return DpConfigConverter.convert(file, root);
    }

    @Override
    public int run(Path file, Yaml.Mapping root, RunCommand command) throws IOException {
        DpSubmission submission =
                DpSubmission.read(root, file, command.options(), command.environment(), command.home());
        if (SavedLogin.find(command.home()).isPresent()) {
            throw SortieException.badInput(
                    "a DPDispatcher submission brings its own machine, which a team server does not take; run 'sortie logout' first");
        }
        command.noteUnused(submission.notes());
        new ImportedPools(command.home()).add(submission.pool(), submission.poolText());
        return command.submit(
                submission.experiment(),
                (snapshot, submitter) -> DpResubmission.continueOrSubmit(command.client(), snapshot, submitter));
    }
}
