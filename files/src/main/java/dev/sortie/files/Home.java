package dev.sortie.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import dev.sortie.model.api.ServerStatus;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.UUID;

/** The folder that holds a server's config and state, and the rule that only one host may open it. */
public record Home(Path root) {

    /** How to reach the running server. The file exists from its start until it stops cleanly. */
    public record Address(ServerStatus server, String token) {
        @Override
        public String toString() {
            return server.toString();
        }
    }

    public Home {
        root = root.toAbsolutePath().normalize();
    }

    /** {@code $SORTIE_HOME}, or else {@code ~/.sortie}. */
    public static Home fromEnvironment() {
        String stated = System.getenv("SORTIE_HOME");
        return new Home(expand(stated == null || stated.isEmpty() ? "~/.sortie" : stated));
    }

    /** A path in which a leading {@code ~} is the user's home folder. */
    public static Path expand(String path) {
        String home = requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home"));
        return Path.of(path.equals("~") || path.startsWith("~/") ? home + path.substring(1) : path);
    }

    /** This machine's name, found without asking the network. */
    public static String thisHost() throws IOException {
        Path linux = Path.of("/proc/sys/kernel/hostname");
        try (InputStream in = Files.exists(linux)
                ? Files.newInputStream(linux)
                : new ProcessBuilder("uname", "-n").start().getInputStream()) {
            return new String(in.readNBytes(256), UTF_8).strip();
        }
    }

    public Path config() {
        return root.resolve("config.yaml");
    }

    public Path addressFile() {
        return root.resolve("server.json");
    }

    /** The running server holds this file's lock. */
    public Path lockFile() {
        return root.resolve("server.lock");
    }

    public Path idFile() {
        return root.resolve("id");
    }

    /** Random text that tells this home's folders and containers on a node from those of any other. For the server. */
    public String id() throws IOException {
        if (!Files.exists(idFile())) {
            Disk.publish(idFile(), 0, newId());
        }
        return Files.readString(idFile()).strip();
    }

    public static String newId() {
        return UUID.randomUUID().toString().substring(0, 8);
    }

    /** For the server's temporary files, rather than /tmp, which clusters mount noexec and a kill would litter. It is emptied at each start. */
    public Path scratch() {
        return root.resolve("tmp");
    }

    public Path serverLog() {
        return root.resolve("server.log");
    }

    public Optional<Address> address() throws IOException {
        try {
            return Optional.of(Json.read(Files.readString(addressFile()), Address.class));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    /**
     * Makes this host the owner if there is none, and refuses if another host is. File locks can't be trusted across
     * NFS clients, but making a symbolic link is atomic there, so the owner is the target of one.
     */
    public void claim() throws IOException {
        Disk.privateFolder(root);
        try {
            Files.createSymbolicLink(ownerLink(), Path.of(thisHost()));
        } catch (FileAlreadyExistsException e) {
            checkOwner();
        }
    }

    /** Refuses if another host owns this home. */
    public void checkOwner() throws IOException {
        String host = thisHost();
        String owner = owner().orElse(host);
        if (!owner.equals(host)) {
            throw SortieException.unavailable(root + " belongs to the host " + owner + ", and this is " + host + ".\n"
                    + "Run Sortie there (ssh " + owner + "). If its server is stopped or that host is gone for good,\n"
                    + "make this host the owner with: sortie server start --take-over");
        }
    }

    /** Makes this host the owner. A server that still runs on the old owner notices and stops. */
    public void takeOver() throws IOException {
        Disk.privateFolder(root);
        Path link = Files.createSymbolicLink(Disk.temporaryBeside(ownerLink()), Path.of(thisHost()));
        Files.move(link, ownerLink(), StandardCopyOption.ATOMIC_MOVE);
    }

    public Optional<String> owner() throws IOException {
        try {
            return Optional.of(Files.readSymbolicLink(ownerLink()).toString());
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    private Path ownerLink() {
        return root.resolve("owner");
    }
}
