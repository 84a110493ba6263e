package dev.sortie.e2e.orchestrators;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Plain HTTP in front of the test bed's API server. It loses the reply to the first Job, and can be cut. */
final class KubernetesRelay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("relay"));
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();
    private final AtomicInteger creations = new AtomicInteger();
    private final AtomicLong bytesSent = new AtomicLong();
    private final SSLContext tls;
    private final int port;
    private volatile boolean cut;

    /** Writes a kubeconfig that leads through it. */
    KubernetesRelay(Path direct, Path relayed) throws IOException {
        String text = Files.readString(direct);
        Matcher cluster = Pattern.compile("https://127.0.0.1:(\\d+)\", certificate-authority: \"(.*?)\"")
                .matcher(text);
        assertThat(cluster.find()).isTrue();
        port = Integer.parseInt(cluster.group(1));
        tls = Harness.unchecked(() -> trusting(Path.of(cluster.group(2))));
        Files.writeString(relayed, text.replace(cluster.group(), "http://127.0.0.1:" + listener.getLocalPort() + "\""));
        inBackground(() -> {
            while (true) {
                serve(listener.accept());
            }
        });
    }

    int creations() {
        return creations.get();
    }

    /** Towards the cluster. */
    long bytesSent() {
        return bytesSent.get();
    }

    void cut(boolean now) throws IOException {
        cut = now;
        for (Socket client : now ? clients : Set.<Socket>of()) {
            client.close();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut(true);
        threads.shutdown();
    }

    private void serve(Socket client) throws IOException {
        clients.add(client);
        if (cut) {
            client.close();
            return;
        }
        Socket server = tls.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
        var lose = new AtomicBoolean();
        inBackground(() -> pump(client, server, bytesSent, text -> {
            if (text.matches("(?s)POST \\S+/jobs.*") && creations.incrementAndGet() == 1) {
                lose.set(true);
            }
            return true;
        }));
        inBackground(() -> pump(server, client, new AtomicLong(), text -> !lose.get()));
    }

    private static Void pump(Socket from, Socket to, AtomicLong count, Predicate<String> pass) throws IOException {
        try (from;
                to) {
            byte[] buffer = new byte[1 << 16];
            for (int read = from.getInputStream().read(buffer);
                    read >= 0 && pass.test(new String(buffer, 0, Math.min(read, 200), UTF_8));
                    read = from.getInputStream().read(buffer)) {
                count.addAndGet(read);
                to.getOutputStream().write(buffer, 0, read);
            }
            return null;
        }
    }

    /** A closed socket ends the work, which is all that its exception says. */
    private void inBackground(Callable<Void> work) {
        var unused = threads.submit(work);
    }

    private static SSLContext trusting(Path certificate) throws Exception {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream in = Files.newInputStream(certificate)) {
            store.setCertificateEntry(
                    "testbed", CertificateFactory.getInstance("X.509").generateCertificate(in));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
