package dev.sortie.server.access;

import dev.sortie.files.Disk;
import dev.sortie.files.Text;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Turns a certificate and its key, as PEM files, into what connections are served with. */
public final class Tls {
    private Tls() {}

    public static SSLContext of(Path certificate, Path key) {
        try (InputStream in = Files.newInputStream(certificate)) {
            Certificate[] chain = CertificateFactory.getInstance("X.509")
                    .generateCertificates(in)
                    .toArray(Certificate[]::new);
            Matcher pem = Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]+)-")
                    .matcher(Text.lenient(Files.readAllBytes(key)));
            if (chain.length == 0 || !pem.find()) {
                throw SortieException.badInput(
                        chain.length == 0
                                ? certificate + " holds no certificate"
                                : key + " must hold an unencrypted PKCS #8 key; 'openssl pkey -in KEY' converts one");
            }
            var store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            // The store never leaves memory, and a password is only its way of being opened.
            String password = Secret.random().reveal();
            store.setKeyEntry(
                    "sortie",
                    KeyFactory.getInstance(chain[0].getPublicKey().getAlgorithm())
                            .generatePrivate(new PKCS8EncodedKeySpec(
                                    Base64.getMimeDecoder().decode(pem.group(1)))),
                    password.toCharArray(),
                    chain);
            var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(store, password.toCharArray());
            var context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), null, null);
            return context;
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, certificate));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new SortieException(
                    SortieException.Code.BAD_INPUT,
                    certificate + " and " + key + " are not a PEM certificate and its key",
                    e);
        }
    }
}
