package dev.sortie.storages.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.files.Proxies;
import dev.sortie.model.SortieException;
import dev.sortie.model.config.Secret;
import dev.sortie.spec.storage.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A file at an HTTP address, or an address that takes PUT below it. */
final class HttpStorage implements Storage {
    private static final int MAX_REDIRECTS = 10;
    private static final int TIMEOUT_MILLIS = 60_000;

    private static final int PAST_THE_END = 416;

    private final URI address;
    private final @Nullable Secret authorization;
    private final Predicate<String> allowed;

    /** {@code allowed} tells whether a redirect may be followed to an address. */
    public HttpStorage(String address, @Nullable Secret authorization, Predicate<String> allowed) {
        this.allowed = allowed;
        try {
            this.address = new URI(address.replace(" ", "%20"));
        } catch (java.net.URISyntaxException e) {
            throw SortieException.badInput("this is not a valid address (" + e.getReason() + ")");
        }
        this.authorization = authorization;
    }

    /** Asks with GET, since signed addresses allow nothing else. */
    @Override
    public List<Item> list() throws IOException {
        HttpURLConnection reply = get(0);
        reply.disconnect();
        return List.of(new Item("", reply.getContentLengthLong(), 0644, version(reply)));
    }

    @Override
    public InputStream open(Item item, long offset) throws IOException {
        HttpURLConnection reply = get(offset);
        if (reply.getResponseCode() == PAST_THE_END && item.size() < 0) {
            reply.disconnect();
            return InputStream.nullInputStream();
        }
        if (reply.getResponseCode() == PAST_THE_END || !Objects.equals(item.version(), version(reply))) {
            reply.disconnect();
            throw SortieException.conflict("it changed while it was being fetched; run the command again");
        }
        InputStream in = reply.getInputStream();
        in.skipNBytes(reply.getResponseCode() == HttpURLConnection.HTTP_PARTIAL ? 0 : offset);
        return in;
    }

    @Override
    public void put(String path, Path file, int mode) throws IOException {
        String below = Arrays.stream(path.split("/"))
                .map(it -> URLEncoder.encode(it, UTF_8).replace("+", "%20"))
                .collect(Collectors.joining("/"));
        HttpURLConnection request =
                request(URI.create(address.toString().replaceFirst("/*(\\?|$)", "/" + below + "$1")));
        request.setRequestMethod("PUT");
        request.setDoOutput(true);
        request.setFixedLengthStreamingMode(Files.size(file));
        request.setRequestProperty("Content-Type", "application/octet-stream");
        try {
            request.connect();
        } catch (IOException e) {
            throw explained(e, address);
        }
        try (OutputStream out = request.getOutputStream()) {
            Files.copy(file, out);
        }
        accepted(request).getInputStream().close();
    }

    @Override
    public void close() {}

    @Override
    public Optional<URI> destination() throws IOException {
        HttpURLConnection reply = follow(0);
        reply.disconnect();
        return Optional.of(URI.create(reply.getURL().toString()));
    }

    private HttpURLConnection get(long offset) throws IOException {
        HttpURLConnection reply = follow(offset);
        return offset > 0 && reply.getResponseCode() == PAST_THE_END ? reply : accepted(reply);
    }

    private HttpURLConnection follow(long offset) throws IOException {
        URI at = address;
        for (int redirects = 0; redirects < MAX_REDIRECTS; redirects++) {
            HttpURLConnection request = request(at);
            if (offset > 0) {
                request.setRequestProperty("Range", "bytes=" + offset + "-");
            }
            String location = status(request, at) / 100 == 3 ? request.getHeaderField("Location") : null;
            if (location == null) {
                return request;
            }
            request.disconnect();
            at = at.resolve(location.replace(" ", "%20"));
            if (!"https".equals(at.getScheme()) && !address.getScheme().equals(at.getScheme())) {
                throw SortieException.badInput("it redirects to an address that is not HTTPS");
            }
            if (!allowed.test(at.toString())) {
                // The rest of the address may hold a signature.
                throw new SortieException(
                        SortieException.Code.FORBIDDEN,
                        "it redirects to an address at " + at.getScheme() + "://" + at.getHost()
                                + (at.getPort() < 0 ? "" : ":" + at.getPort())
                                + ", which an admin has to list under 'allow' for your team");
            }
        }
        throw SortieException.badInput("it redirects more than " + MAX_REDIRECTS + " times");
    }

    private static int status(HttpURLConnection request, URI at) throws IOException {
        try {
            return request.getResponseCode();
        } catch (IOException e) {
            throw explained(e, at);
        }
    }

    private static IOException explained(IOException failure, URI at) {
        if (failure.getCause() instanceof CertificateException) {
            throw SortieException.badInput("its certificate is not trusted (" + failure.getMessage()
                    + "); if its authority is your own, add that to Java's trust store and restart the server");
        }
        return new IOException(Proxies.OF_THIS_PROCESS.describe(failure, at), failure);
    }

    /** Credentials go only to the host that they are for, wherever a redirect leads. */
    private HttpURLConnection request(URI at) throws IOException {
        HttpURLConnection request = Proxies.OF_THIS_PROCESS.open(at);
        request.setInstanceFollowRedirects(false);
        request.setConnectTimeout(TIMEOUT_MILLIS);
        request.setReadTimeout(TIMEOUT_MILLIS);
        request.setRequestProperty("Accept", "*/*");
        if (authorization != null
                && Objects.equals(at.getAuthority(), address.getAuthority())
                && at.getScheme().equals(address.getScheme())) {
            request.setRequestProperty("Authorization", authorization.reveal());
        }
        return request;
    }

    private static HttpURLConnection accepted(HttpURLConnection reply) throws IOException {
        int status = reply.getResponseCode();
        if (status / 100 == 2) {
            return reply;
        }
        reply.disconnect();
        String said = "the server answered with status " + status;
        if (status >= 500 || status == 408 || status == 429 || status < 0) {
            throw new IOException(said);
        }
        throw status == 404
                ? SortieException.notFound(said)
                : SortieException.badInput(said
                        + (status == 401 || status == 403 ? "; give its credentials in a storage in the config" : "")
                        + (status == 407
                                ? "; the proxy wants a login, as in http_proxy=http://USER:PASSWORD@HOST:PORT"
                                : ""));
    }

    private static @Nullable String version(HttpURLConnection reply) {
        String tag = reply.getHeaderField("ETag");
        return tag != null ? tag : reply.getHeaderField("Last-Modified");
    }
}
