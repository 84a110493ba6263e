package dev.sortie.files;

import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;

/** Stored content could not be read whole. A damaged file is set aside, so to most callers it is a missing one. */
public final class DamagedContentException extends NoSuchFileException {
    private static final long serialVersionUID = 1;
    private static final String REMEDY = "; to store it anew, run the experiment that it came from again, or add its"
            + " dataset or model again ('sortie fsck' names them)";

    private enum Kind {
        DAMAGED,
        MISSING,
        MISREAD
    }

    private final String hex;
    private final Kind kind;

    private DamagedContentException(Hash hash, String reason, Kind kind) {
        super("the stored file " + hash, null, reason);
        this.hex = hash.hex();
        this.kind = kind;
    }

    /** The store has only a damaged copy. */
    public static DamagedContentException damaged(Hash hash) {
        return new DamagedContentException(hash, "is damaged in the file store" + REMEDY, Kind.DAMAGED);
    }

    /** The store has no copy at all. */
    public static DamagedContentException missing(Hash hash) {
        return new DamagedContentException(hash, "is missing from the file store" + REMEDY, Kind.MISSING);
    }

    /** What was read is wrong, but the store may have a good copy now. */
    public static DamagedContentException misread(Hash hash) {
        return new DamagedContentException(
                hash, "was damaged when it was read; try again, and run 'sortie fsck' if that fails too", Kind.MISREAD);
    }

    public static Optional<DamagedContentException> causeOf(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof DamagedContentException damage) {
                return Optional.of(damage);
            }
        }
        return Optional.empty();
    }

    /** Work that reads stored content, and can start afresh. */
    public interface Reading<T> {
        T run() throws IOException;
    }

    /** Runs it once more if it met damage that has since been mended. */
    public static <T> T retryIfMended(Reading<T> reading) throws IOException {
        try {
            return reading.run();
        } catch (DamagedContentException e) {
            if (!e.worthRetrying()) {
                throw e;
            }
            return reading.run();
        }
    }

    public Hash hash() {
        return new Hash(hex);
    }

    /** Whether reading it again from its start could work. */
    public boolean worthRetrying() {
        return kind == Kind.MISREAD;
    }

    public boolean isMissing() {
        return kind == Kind.MISSING;
    }

    /** The same for the user, who knows the file by a name. */
    public SortieException about(String name) {
        return new SortieException(SortieException.Code.CONFLICT, name + " " + getReason(), this);
    }

    @Override
    public String getMessage() {
        return getFile() + " " + getReason();
    }
}
