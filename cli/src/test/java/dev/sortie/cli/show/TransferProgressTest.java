package dev.sortie.cli.show;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.client.TransferListener;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class TransferProgressTest {
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final AtomicLong seconds = new AtomicLong();
    private final TransferProgress progress = new TransferProgress(
            new Terminal(
                    OutputStream.nullOutputStream(), err, Terminal.Setting.of("", Map.of(), Path.of("")), text -> {}),
            () -> TimeUnit.SECONDS.toNanos(seconds.get()));

    @Test
    void aShortTransferShowsNothingAndLongOnesThatOverlapAreAddedUp() {
        try (TransferListener.Transfer brief = progress.begin(TransferListener.Kind.UPLOADING, 10)) {
            brief.advance(10);
        }
        seconds.set(100);
        try (TransferListener.Transfer one = progress.begin(TransferListener.Kind.DOWNLOADING, 1L << 30);
                TransferListener.Transfer other = progress.begin(TransferListener.Kind.DOWNLOADING, 1L << 30)) {
            one.advance(100 << 20);
            seconds.addAndGet(10);
            other.advance(100 << 20);
        }
        assertThat(err.toString(UTF_8).lines()).containsExactly("Downloading: 200 MB of 2 GB, 20 MB/s");
    }
}
