package dev.sortie.e2e.access;

import static dev.sortie.kit.Sortie.system;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.e2e.support.TeamServer;
import dev.sortie.kit.Sortie;
import dev.sortie.model.Hash;
import dev.sortie.model.api.User;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two teams use the same names and the same bytes. "duo" is a member of both. */
class TeamNamesIT {
    @RegisterExtension
    static final TeamServer team = new TeamServer();

    static final Sortie sortie = team.sortie;

    private static String archive(String id, String weights) {
        sortie.write("m/metadata.json", "{\"id\": \"" + id + "\", \"alias\": \"best-" + id + "\"}");
        sortie.write("m/w", weights);
        system("cd " + sortie.folder + " && tar -cf m.tar -C m metadata.json w");
        return sortie.folder.resolve("m.tar").toString();
    }

    @Test
    void aModelIsFoundChangedAndExportedWithinItsTeam() {
        team.as("duo", "model", "import", archive("same", "seen"), "--team", "vision")
                .ok();
        team.as("duo", "model", "import", archive("same", "heard"), "--team", "speech")
                .ok();
        assertThat(team.as("duo", "model", "import", archive("same", "again"), "--team", "speech")
                        .exits(2)
                        .err())
                .contains("already has");
        for (String name : List.of("same", "best-same")) {
            for (String verb : List.of("show", "export", "rm")) {
                assertThat(team.as("duo", "model", verb, name).exits(2).err()).contains("speech and vision", "--team");
            }
        }
        Map.of("vision", "seen", "speech", "heard").forEach((name, weights) -> {
            Path file = sortie.shared.resolve(name + ".tar");
            team.as("duo", "model", "export", "best-same", "--team", name, "--out", file.toString())
                    .ok();
            assertThat(system("tar -xOf " + file + " w")).isEqualTo(weights);
            assertThat(team.as("duo", "run", "--team", name, "--input", "in=model://same", "--", "cat in/w")
                            .ok()
                            .out())
                    .isEqualTo(weights);
        });
        team.as("duo", "model", "edit", "same", "--team", "vision", "--set", "name=Eyes")
                .ok();
        assertThat(team.api("ann").catalogue().model("same").model().field("name"))
                .isEqualTo("Eyes");
        assertThat(team.as("bob", "model", "rm", "same", "--team", "vision")
                        .exits(2)
                        .err())
                .contains("has no model");
        team.as("duo", "model", "rm", "same", "--team", "vision").ok();
        assertThat(team.api("duo").catalogue().model("same").model().team()).isEqualTo("speech");
    }

    @Test
    void anotherTeamsUseOfTheSameBytesBlocksNothing() {
        sortie.write("set/x", "common");
        String model = archive("twin", "common");
        for (String user : List.of("ann", "bob")) {
            team.as(user, "data", "add", "corpus", "set").ok();
            team.as(user, "model", "import", model).ok();
        }
        team.as("bob", "data", "add", "copy", "set").ok();
        String run = team.as(
                        "bob", "run", "-d", "--dataset", "corpus", "--input", "in=model://best-twin", "--", "sleep 600")
                .ok()
                .out()
                .strip();

        team.as("ann", "data", "rm", "corpus").ok();
        team.as("ann", "model", "rm", "twin").ok();
        team.as("bob", "data", "rm", "copy").ok();
        assertThat(team.as("bob", "data", "rm", "corpus").exits(2).err()).contains("in use by " + run);
        assertThat(team.as("bob", "model", "rm", "twin").exits(2).err()).contains("in use by " + run);
    }

    @Test
    void aRunsNameMeansTheRunOfTheTeamThatAsks() {
        sortie.experiment("name: made\nsteps: {s: {run: echo $who > o, matrix: {who: [x]}, outputs: [o]}}");
        String ofVision = team.as("ann", "run", "--json", "--set", "who=ann")
                .ok()
                .json()
                .get("id")
                .asText();
        String ofSpeech = team.as("bob", "run", "--json", "--set", "who=bob")
                .ok()
                .json()
                .get("id")
                .asText();

        assertThat(team.as("duo", "run", "--team", "vision", "--input", "in=run://made/s.1/o", "--", "cat in")
                        .ok()
                        .out())
                .isEqualTo("ann\n");
        assertThat(team.as(
                                "duo",
                                "run",
                                "--team",
                                "vision",
                                "--input",
                                "in=run://" + ofSpeech + "/s.1/o",
                                "--",
                                "cat in")
                        .ok()
                        .out())
                .isEqualTo("bob\n");
        assertThat(team.as("duo", "model", "add", "run://made/s.1/o", "--team", "vision", "--json")
                        .ok()
                        .json()
                        .at("/provenance/run")
                        .asText())
                .isEqualTo(ofVision);
        assertThat(team.as("duo", "rm", "made").exits(2).err()).contains(ofVision, ofSpeech);
    }

    @Test
    void whoLeavesATeamCanNoLongerReadTheFilesThatTheirRunsUsed() throws IOException {
        sortie.write("set/x", "the team's own");
        team.as("ann", "data", "add", "own", "set").ok();
        team.as("val", "run", "--dataset", "own", "--", "true").ok();
        String file = "/api/v1/files/" + Hash.of("the team's own".getBytes(UTF_8));
        assertThat(team.status(team.token("val"), "GET", file)).isEqualTo(200);
        sortie.api().admin().putUser(new User("val", false, Map.of("speech", User.Role.MEMBER)));
        assertThat(team.status(team.token("val"), "GET", file)).isEqualTo(404);
    }
}
