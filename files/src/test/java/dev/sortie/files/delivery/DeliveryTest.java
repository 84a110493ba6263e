package dev.sortie.files.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.files.Disk;
import dev.sortie.files.Umask;
import dev.sortie.model.Hash;
import dev.sortie.model.RunId;
import dev.sortie.model.Tree;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import dev.sortie.model.api.ResultsLayout;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeliveryTest {
    private static final RunId RUN = new RunId("run-aaaaaa");
    private static final byte[] RESULT = "result".getBytes(UTF_8);
    private static final Tree OUTPUTS = new Tree(List.of(
            new Tree.Entry("sub/out", Hash.of(RESULT), RESULT.length, 0750), new Tree.Entry("empty", null, 0, 0755)));
    private static final Instant SOON = Instant.parse("2200-01-01T00:00:00Z");

    @TempDir
    Path folder;

    private final List<String> kept = new ArrayList<>();
    private boolean storeIsFull;
    private Runnable whileCopying = () -> {};

    private final DeliveryLedger ledger = new DeliveryLedger() {
        @Override
        public Map<String, DeliveredFile.Author> authors(List<DeliveredFile> files) {
            return Map.of();
        }

        @Override
        public boolean keep(List<ReplacedFile> files) throws IOException {
            if (storeIsFull) {
                throw new IOException("No space left on device");
            }
            for (ReplacedFile file : files) {
                kept.add(Files.readString(Path.of(file.path())));
            }
            return true;
        }

        @Override
        public void record(List<DeliveredFile> files) {}
    };

    private void deliver(Instant submitted, byte[] stored) throws IOException {
        StoredFiles files = hash -> {
            whileCopying.run();
            return new ByteArrayInputStream(stored);
        };
        new Delivery(RUN, submitted, files, ledger, Umask.ofThisProcess())
                .deliverAll(List.of(Delivery.Target.within(folder, OUTPUTS)));
    }

    private Path existing(String text) throws IOException {
        return Files.writeString(Files.createDirectories(folder.resolve("sub")).resolve("out"), text);
    }

    @Test
    void keepsAndReplacesAStaleFileAndIsSafeToRepeat() throws IOException {
        Path file = existing("stale");
        deliver(SOON, RESULT);
        deliver(Instant.EPOCH, RESULT);
        assertThat(file).hasContent("result").isExecutable();
        assertThat(Disk.list(file.getParent())).containsExactly(file);
        assertThat(kept).containsExactly("stale");
        assertThat(folder.resolve("empty")).isEmptyDirectory();
    }

    @Test
    void aFileThatCantBeKeptIsNotReplaced() throws IOException {
        Path file = existing("stale");
        storeIsFull = true;
        assertThatThrownBy(() -> deliver(SOON, RESULT)).hasMessageContaining("No space");
        assertThat(file).hasContent("stale");
    }

    @Test
    void keepsAFileEditedSinceSubmissionEvenIfItsTimeWasSetBack() throws IOException {
        Path file = Files.setLastModifiedTime(existing("mine"), FileTime.fromMillis(0));
        deliver(Instant.EPOCH, RESULT);
        assertThat(file).hasContent("mine");
        Path beside = folder.resolve("sub/out.sortie-" + RUN);
        assertThat(beside).hasContent("result");

        Files.writeString(beside, "mine too");
        deliver(Instant.EPOCH, RESULT);
        assertThat(beside).hasContent("mine too");
    }

    @Test
    void keepsAFileThatIsEditedWhileItsReplacementIsCopied() throws IOException {
        Path file = existing("stale");
        whileCopying = () -> assertThatCode(() -> existing("edited just now")).doesNotThrowAnyException();
        deliver(SOON, RESULT);
        assertThat(file).hasContent("edited just now");
        assertThat(folder.resolve("sub/out.sortie-" + RUN)).hasContent("result");
    }

    @Test
    void damagedContentIsNeverDelivered() {
        assertThatThrownBy(() -> deliver(Instant.EPOCH, "rotten".getBytes(UTF_8)))
                .hasMessageContaining("damaged");
        assertThat(folder.resolve("sub")).isEmptyDirectory();
    }

    @Test
    void aClaimThatNamesAPathOutsideItsFolderIsRefused() throws IOException {
        Path file = existing("mine");
        Path out = Files.createDirectory(folder.resolve("out"));
        Files.writeString(
                out.resolve(ResultsFolder.CLAIM),
                "{\"run\": \"old-aaaaaa\", \"submitted\": \"2020-01-01T00:00:00Z\", \"steps\": [\"../sub\"]}");
        var delivery = new Delivery(RUN, SOON, hash -> InputStream.nullInputStream(), ledger, Umask.ofThisProcess());
        assertThatThrownBy(() -> ResultsFolder.claim(
                        out, RUN, SOON, () -> new ResultsLayout(Set.of("s"), Set.of(), false), delivery, ledger))
                .hasMessageContaining("damaged");
        assertThat(file).exists();
    }
}
