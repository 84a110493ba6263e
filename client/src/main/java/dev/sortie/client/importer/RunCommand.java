package dev.sortie.client.importer;

import dev.sortie.client.SortieClient;
import dev.sortie.files.Home;
import dev.sortie.files.snapshot.Snapshot;
import dev.sortie.model.api.RunView;
import dev.sortie.spec.experiment.ParsedExperiment;
import dev.sortie.spec.experiment.RunOptions;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code sortie run} that was given another tool's file. */
public interface RunCommand {
    /** Starts the run of a snapshot, or picks an earlier run to go on with. */
    interface Starter {
        RunView start(Snapshot snapshot, SortieClient.Submitter submitter) throws IOException;
    }

    SortieClient client();

    Home home();

    RunOptions options();

    @Nullable
    String team();

    /** What a server gets of the shell's variables, which on a team server is none. */
    Map<String, String> environment() throws IOException;

    /** Whether an option was given that only {@link #submit} honours: any but the pool, the team, detaching and JSON. */
    boolean hasPlanOptions();

    /** Tells the user a line. */
    void note(String line);

    /** Tells the user what of the file has no effect. */
    void noteUnused(List<String> notes);

    /** Treats an experiment as one from Sortie's own file, with all the options. A dry run never calls the starter. */
    int submit(ParsedExperiment experiment, Starter starter) throws IOException;

    /** Follows a run that the importer has started, unless told to detach. */
    int follow(RunView run);
}
