package dev.sortie.runner;

import dev.sortie.files.Disk;
import java.io.IOException;

/** A failure to stage or collect whose message already names the path and the cause. */
public final class WorkspaceException extends IOException {
    private static final long serialVersionUID = 1;

    public WorkspaceException(IOException cause, Object where) {
        super(Disk.describe(cause, where), cause);
    }
}
