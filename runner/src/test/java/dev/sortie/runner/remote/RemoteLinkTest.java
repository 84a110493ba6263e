package dev.sortie.runner.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.pool.Activities;
import dev.sortie.runner.shell.ShellTransport;
import dev.sortie.runner.shell.Shells;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RemoteLinkTest {
    @Test
    void aLongJournalIsReadInPiecesAndPastZeros(@TempDir Path folder) throws IOException {
        List<String> records =
                IntStream.range(0, 150_000).mapToObj(it -> "@W a-" + it + " ;").toList();
        try (var shells = new Shells(ShellTransport.LOCAL);
                var link = new RemoteLink(new NodeFolder(shells, folder.toString(), new Activities()))) {
            link.connect(() -> {});
            assertThat(link.readJournal()).hasSize(1);
            assertThat(link.readJournal()).isEmpty();
            Files.writeString(
                    folder.resolve("runner/journal"),
                    String.join("\n", records).replace("@W a-7 ;", "\0\0\0@W a-7 ;") + "\n@W unfinished",
                    StandardOpenOption.APPEND);

            var read = new ArrayList<String>();
            for (List<String> lines = link.readJournal(); !lines.isEmpty(); lines = link.readJournal()) {
                assertThat(lines.size()).isLessThan(100_000);
                read.addAll(lines);
            }
            assertThat(read).isEqualTo(records);
        }
    }
}
