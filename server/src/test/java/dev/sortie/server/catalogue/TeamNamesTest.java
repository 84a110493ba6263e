package dev.sortie.server.catalogue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.SortieClient;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.api.Model;
import dev.sortie.pool.Launch;
import dev.sortie.server.TestServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two teams use the same names and the same bytes. */
class TeamNamesTest {
    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    @Test
    void anotherTeamsUseOfTheSameBytesBlocksNothing() {
        SortieClient ann = server.as("ann", "vision");
        SortieClient bob = server.as("bob", "speech");
        server.write("set/x", "common");
        server.shell("echo '{\"id\": \"twin\"}' > metadata.json; tar -cf m.tar metadata.json set");
        for (SortieClient user : List.of(ann, bob)) {
            server.addDataset(user, "corpus", "set");
            user.catalogue().importModel(server.folder.resolve("m.tar"), null);
        }
        server.addDataset(bob, "copy", "set");
        RunId run = server.experiment("steps: {s: {run: hold, dataset: corpus, inputs: {in: 'model://twin'}}}")
                .by(bob)
                .submit();

        ann.catalogue().removeDataset("corpus", null);
        ann.catalogue().removeModel("twin");
        bob.catalogue().removeDataset("copy", null);

        assertThatThrownBy(() -> bob.catalogue().removeDataset("corpus", null))
                .hasMessageContaining("in use by " + run);
        assertThatThrownBy(() -> bob.catalogue().removeModel("twin")).hasMessageContaining("in use by " + run);
    }

    @Test
    void aRunsNameMeansTheRunOfTheTeamThatAsks() {
        SortieClient both = server.as("duo", "vision", "speech");
        String made = "name: made\nsteps: {s: {run: ok, outputs: o}}";
        RunId ofVision =
                server.experiment(made).by(server.as("ann", "vision")).run().id();
        RunId ofSpeech =
                server.experiment(made).by(server.as("bob", "speech")).run().id();
        Function<String, String> seen = source -> {
            RunId run = server.experiment(
                            "steps: {s: {run: ok, files: [], inputs: {in: 'run://%s/s.1/o'}}}".formatted(source))
                    .by(both)
                    .forTeam("vision")
                    .run()
                    .id();
            Launch launch = server.nodes.started(run).get(0);
            return TestServer.unchecked(() -> Files.readString(
                    launch.blobs().path(launch.contents().get().files().hashes().get(0))));
        };

        assertThat(seen.apply("made")).startsWith(ofVision.text());
        assertThat(seen.apply(ofSpeech.text())).startsWith(ofSpeech.text());
        assertThat(both.catalogue()
                        .addModel(new Model.Addition("run://made/s.1/o", null, "vision", Map.of()))
                        .provenance()
                        .run())
                .isEqualTo(ofVision);
        assertThatThrownBy(() -> both.run("made")).hasMessageContainingAll(ofVision.text(), ofSpeech.text());
    }

    @Test
    void whoLeavesATeamCanNoLongerReadTheFilesThatTheirRunsUsed() throws IOException {
        SortieClient val = server.as("val", "vision");
        server.write("set/x", "the team's own");
        server.addDataset(server.as("ann", "vision"), "own", "set");
        server.experiment("steps: {s: {run: ok, files: [], dataset: own}}")
                .by(val)
                .run();
        Hash file = Hash.of("the team's own".getBytes(UTF_8));
        try (InputStream in = val.download(file)) {
            assertThat(in).hasContent("the team's own");
        }

        server.as("val", "speech");

        assertThatThrownBy(() -> val.download(file)).hasMessageContaining("has no file");
    }
}
