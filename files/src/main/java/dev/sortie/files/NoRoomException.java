package dev.sortie.files;

import java.nio.file.FileSystemException;
import java.util.function.BooleanSupplier;

/** A file was not stored, and nothing of it written, because the store's disk has too little free. */
public final class NoRoomException extends FileSystemException {
    private static final long serialVersionUID = 1;

    private final boolean never;
    private final transient BooleanSupplier fitsNow;

    /** {@code never} says that it would not fit on that disk if it were empty. */
    public NoRoomException(String store, String reason, boolean never, BooleanSupplier fitsNow) {
        super(store, null, reason);
        this.never = never;
        this.fitsNow = fitsNow;
    }

    public boolean never() {
        return never;
    }

    /** Whether another try could work. This reads and writes nothing. */
    public boolean fitsNow() {
        return fitsNow.getAsBoolean();
    }
}
