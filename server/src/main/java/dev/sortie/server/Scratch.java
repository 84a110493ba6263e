package dev.sortie.server;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import java.io.IOException;
import java.nio.file.Path;

/** Where SQLite unpacks its library, rather than in /tmp, which clusters mount noexec and a kill would litter. */
final class Scratch {
    private Scratch() {}

    static Path of(Home home) {
        return home.root().resolve("tmp");
    }

    static void use(Home home) throws IOException {
        System.setProperty("org.sqlite.tmpdir", Disk.privateFolder(of(home)).toString());
    }
}
