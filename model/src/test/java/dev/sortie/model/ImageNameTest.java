package dev.sortie.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImageNameTest {
    @ParameterizedTest
    @CsvSource({
        "python,,python,''",
        "python:3.12,,python,:3.12",
        "team/img:1,,team/img,:1",
        "registry:5000/img,registry:5000,img,''",
        "localhost/a/b:c,localhost,a/b,:c",
        "ghcr.io/a/b@sha256:0123456789abcdef0123456789abcdef,ghcr.io,a/b,@sha256:0123456789abcdef0123456789abcdef"
    })
    void splitsAtTheRightColon(String text, String registry, String path, String version) {
        assertThat(ImageName.parse(text))
                .isEqualTo(new ImageName(registry, path, version))
                .hasToString(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Python", "--privileged", "a b", "a:", "a//b", ""})
    void refusesWhatIsNoName(String text) {
        assertThatThrownBy(() -> ImageName.parse(text)).hasMessageContaining("is not an image's name");
    }
}
