package dev.sortie.client;

import java.io.IOException;
import java.net.URI;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Where a server is, and the token that it takes.
 *
 * @param trust what to trust in place of Java's own certificates
 * @param process null unless it is the server of a home on this machine
 */
public record Endpoint(
        URI url,
        String token,
        @Nullable SSLSocketFactory trust,
        @Nullable ServerProcess process) {
    public Endpoint(URI url, String token, @Nullable SSLSocketFactory trust) {
        this(url, token, trust, null);
    }

    public Endpoint(URI url, String token) {
        this(url, token, null);
    }

    /** Finds a server. It is asked again whenever the server could not be reached. */
    public interface Source {
        Endpoint find() throws IOException;
    }

    @Override
    public String toString() {
        return url.toString();
    }
}
