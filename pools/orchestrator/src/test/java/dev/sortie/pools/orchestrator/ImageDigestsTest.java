package dev.sortie.pools.orchestrator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.ImageName;
import dev.sortie.model.RunId;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImageDigestsTest {
    private static final RunId FIRST = new RunId("a-222222");
    private static final RunId SECOND = new RunId("a-333333");

    @TempDir
    Path folder;

    @Test
    void aLaterServerKnowsATagUnlessItIsOneThatMoves() {
        var digests = new ImageDigests(folder);
        List.of("a:1", "a:latest", "a").forEach(image -> digests.saw(FIRST, image, "sha256:1"));
        assertThat(digests.of(FIRST, ImageName.parse("a"), true)).containsExactly("sha256:1");
        var later = new ImageDigests(folder);
        assertThat(later.of(SECOND, ImageName.parse("a:1"), false)).containsExactly("sha256:1");
        assertThat(later.of(SECOND, ImageName.parse("a:1"), true)).isEmpty();
        assertThat(List.of("a:latest", "a", "a:2"))
                .allMatch(it -> later.of(SECOND, ImageName.parse(it), false).isEmpty());
    }

    @Test
    void aTagThatMeantTwoImagesInOneRunIsUnknownThere() {
        var digests = new ImageDigests(folder);
        digests.saw(FIRST, "a:1", "sha256:1");
        digests.saw(FIRST, "a:1", "sha256:2");
        assertThat(digests.of(FIRST, ImageName.parse("a:1"), false)).isEmpty();
        assertThat(digests.of(SECOND, ImageName.parse("a:1"), false)).containsExactly("sha256:2");
    }
}
