package dev.sortie.spec.yaml;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sortie.files.Disk;
import dev.sortie.files.Text;
import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads a user's text file, and says where it is not text. */
public final class TextFile {
    public static final int MAX_BYTES = 32 << 20;

    private TextFile() {}

    public static String read(Path file, String shownAs) {
        var whole = new SourceLocation(shownAs, 0);
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw whole.error("no such file");
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, shownAs));
        }
        if (bytes.length > MAX_BYTES) {
            throw whole.error("the file is over the limit of " + Quantities.formatBytes(MAX_BYTES) + "; split it");
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            return Text.strict(in);
        } catch (CharacterCodingException e) {
            int line = (int) new String(bytes, 0, in.position(), ISO_8859_1)
                            .chars()
                            .filter(c -> c == '\n')
                            .count()
                    + 1;
            throw new SourceLocation(shownAs, line)
                    .error(
                            "this is not UTF-8 text; save the file as UTF-8, which Excel calls \"CSV UTF-8\", or convert it with iconv");
        }
    }
}
