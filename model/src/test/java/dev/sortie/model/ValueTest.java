package dev.sortie.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ValueTest {
    private static final Pattern JSON_NUMBER = Pattern.compile("-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?");

    @Test
    void everyShortTextIsANumberExactlyIfJsonSaysSo() {
        List<String> texts = List.of("");
        for (int length = 0; length <= 6; length++) {
            for (String text : texts) {
                boolean number = JSON_NUMBER.matcher(text).matches();
                assertThat(Value.string(text).number().isPresent()).as(text).isEqualTo(number);
                assertThat(Value.string(text).spellsFiniteNumber())
                        .as(text)
                        .isEqualTo(number && Double.isFinite(Double.parseDouble(text)));
            }
            texts = texts.stream()
                    .flatMap(it -> Stream.of("0", "9", "-", "+", ".", "e").map(it::concat))
                    .toList();
        }
    }

    @Test
    void numberWithTooManyDigitsIsText() {
        assertThat(Value.unquoted("9".repeat(301)).spellsFiniteNumber()).isTrue();
        assertThat(Value.unquoted("9".repeat(302)).json()).isFalse();
        assertThat(Value.unquoted("1E" + "9".repeat(10)).json()).isFalse();
    }
}
