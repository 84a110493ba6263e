package dev.sortie.e2e.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.e2e.support.TeamServer;
import dev.sortie.kit.Harness;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TeamDeliveryIT extends DeliveryContract {
    @RegisterExtension
    static final TeamServer team = new TeamServer();

    TeamDeliveryIT() {
        super(team.sortie);
    }

    @Override
    Harness.Done command(String... arguments) {
        return team.as("ann", arguments);
    }

    @Test
    void aTeammateReplacesNothingAndCantReadWhatTheRunReplaced() {
        team.sortie.write("mine/main/1/o", "private");
        String first = run(0, "--out", "mine", "--matrix", "n=1", "--output", "o", "--", "echo one > o");
        String second = run(0, "--output", "o", "--", "echo two > o");
        team.as("val", "pull", first, "--replaced").exits(2);
        Hash replaced = team.api("ann").replaced(new RunId(first)).get(0).hash();
        assertThatThrownBy(() -> team.api("val").download(replaced)).isInstanceOf(SortieException.class);
        team.as("val", "pull", first, "--out", "theirs").ok();
        assertThat(team.as("val", "pull", second, "--out", "theirs").exits(2).err())
                .contains("holds the results of " + first);
        assertThat(file("theirs/main/1/o")).hasContent("one");
    }
}
