package dev.sortie.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.Hash;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckedStreamTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 65_536, 65_537, 200_000})
    void soundContentIsGivenOutWhole(int size) throws IOException {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        assertThat(CheckedStream.of(Hash.of(content), new ByteArrayInputStream(content))
                        .readAllBytes())
                .isEqualTo(content);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 65_536, 65_537, 200_000})
    void damagedContentNeverReachesItsFullLength(int size) {
        byte[] content = new byte[size];
        Hash hash = Hash.of(content);
        content[0] = 1;
        InputStream in = CheckedStream.of(hash, new ByteArrayInputStream(content));
        var out = new ByteArrayOutputStream();
        assertThatThrownBy(() -> in.transferTo(out)).isInstanceOf(DamagedContentException.class);
        assertThat(out.size()).isLessThan(size);
        assertThatThrownBy(in::read).isInstanceOf(DamagedContentException.class);
    }
}
