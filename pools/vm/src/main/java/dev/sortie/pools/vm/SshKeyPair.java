package dev.sortie.pools.vm;

import dev.sortie.files.Disk;
import dev.sortie.model.config.Secret;
import dev.sortie.runner.shell.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A new pair of SSH keys. */
record SshKeyPair(Secret secret, String shown) {
    /** Nothing is left in the folder. */
    static SshKeyPair make(Path folder) throws IOException {
        Path scratch = Files.createTempDirectory(Disk.privateFolder(folder), ".keys");
        try {
            Path file = scratch.resolve("key");
            Programs.output(
                    new ProcessBuilder("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file.toString()),
                    Duration.ofSeconds(30));
            return new SshKeyPair(
                    new Secret(Files.readString(file).strip()),
                    Files.readString(scratch.resolve("key.pub")).strip());
        } finally {
            Disk.delete(scratch);
        }
    }
}
