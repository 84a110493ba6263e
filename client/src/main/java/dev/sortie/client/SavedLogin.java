package dev.sortie.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.files.Disk;
import dev.sortie.files.Home;
import dev.sortie.model.Address;
import dev.sortie.model.Json;
import dev.sortie.model.SortieException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The team server that a home's commands talk to.
 *
 * @param authority PEM certificates to trust in place of Java's own
 */
public record SavedLogin(String url, String token, @Nullable String authority) {
    public SavedLogin {
        Address address = Address.parse(url);
        if (!url.matches("https?://[\\w.:\\[\\]-]+(/[\\w./-]*)?")
                || (address.scheme().equals("http") && !Address.isLoopback(address.host()))) {
            throw SortieException.badInput(
                    "a server's address is https://HOST[:PORT]; plain http:// would show the token, and is only for this machine");
        }
        if (!token.matches("[\\w.-]+")) {
            throw SortieException.badInput(
                    "that is not a token; an admin makes one with 'sortie admin token add USER'");
        }
        url = url.replaceAll("/+$", "");
    }

    /** What {@code SORTIE_URL} and {@code SORTIE_TOKEN} say, or else what was saved. */
    public static Optional<SavedLogin> find(Home home) throws IOException {
        String url = System.getenv("SORTIE_URL");
        if (url != null && !url.isEmpty()) {
            return Optional.of(new SavedLogin(url, requireNonNullElse(System.getenv("SORTIE_TOKEN"), ""), null));
        }
        return Files.exists(file(home))
                ? Optional.of(Json.MAPPER.readValue(file(home).toFile(), SavedLogin.class))
                : Optional.empty();
    }

    public static boolean exists(Home home) {
        return !requireNonNullElse(System.getenv("SORTIE_URL"), "").isEmpty() || Files.exists(file(home));
    }

    /** Whether there was one. */
    public static boolean forget(Home home) throws IOException {
        return Files.deleteIfExists(file(home));
    }

    public void save(Home home) throws IOException {
        Disk.privateFolder(home.root());
        Disk.publish(file(home), 0600, Json.write(this));
    }

    public Endpoint endpoint() {
        return new Endpoint(URI.create(url), token, authority == null ? null : trusting(authority));
    }

    @Override
    public String toString() {
        return url;
    }

    private static Path file(Home home) {
        return home.root().resolve("login.json");
    }

    private static SSLSocketFactory trusting(String pem) {
        try {
            var store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (Certificate certificate : CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))) {
                store.setCertificateEntry("authority" + store.size(), certificate);
            }
            var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            var context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException | IOException e) {
            throw new SortieException(SortieException.Code.BAD_INPUT, "the file of --ca is not a PEM certificate", e);
        }
    }
}
