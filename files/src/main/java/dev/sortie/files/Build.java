package dev.sortie.files;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;

/** Which build of Sortie is running. */
public final class Build {
    private static final long TIME = jarTime();

    private Build() {}

    public static String version() {
        return requireNonNullElse(Build.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    /** When Sortie's jar was written, or the start of 1970 outside a package. */
    public static Instant time() {
        return Instant.ofEpochMilli(TIME);
    }

    public static Path jarOf(Class<?> member) {
        return Path.of(URI.create(
                member.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    private static long jarTime() {
        // Plug-ins follow it on the class path.
        String first = System.getProperty("java.class.path").split(File.pathSeparator)[0];
        return first.endsWith("sortie.jar") ? new File(first).lastModified() : 0;
    }
}
