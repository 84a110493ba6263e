package dev.sortie.server.uploads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.client.Endpoint;
import dev.sortie.client.SortieClient;
import dev.sortie.client.TransferListener;
import dev.sortie.client.local.LocalServer;
import dev.sortie.files.Disk;
import dev.sortie.files.delivery.StoredFiles;
import dev.sortie.model.Threads;
import dev.sortie.model.api.Uploaded;
import dev.sortie.server.TestServer;
import dev.sortie.store.content.BlobStore;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LargeFilesTest {
    private static final int SIZE = 12 << 20;

    @RegisterExtension
    static final TestServer server = new TestServer(TestServer.TEAMS);

    /** Passes requests on to the server, and cuts each connection that has carried so many bytes. */
    private static final class CuttingRelay implements AutoCloseable {
        final AtomicLong carried = new AtomicLong();
        volatile long perConnection;
        /** After so many bytes in all, it takes no connections. */
        volatile long inAll = Long.MAX_VALUE;

        private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

        CuttingRelay(long perConnection) throws IOException {
            this.perConnection = perConnection;
            var unused = Threads.inBackground(() -> {
                while (true) {
                    Socket client = listener.accept();
                    var unusedToo = Threads.inBackground(() -> serve(client));
                }
            });
        }

        private long serve(Socket client) throws IOException {
            URI target = URI.create(server.home.address().orElseThrow().server().url());
            try (client;
                    var upstream = new Socket(target.getHost(), target.getPort())) {
                var unused =
                        Threads.inBackground(() -> upstream.getInputStream().transferTo(client.getOutputStream()));
                var counted = new FilterOutputStream(upstream.getOutputStream()) {
                    @Override
                    public void write(byte[] bytes, int from, int count) throws IOException {
                        carried.addAndGet(count);
                        out.write(bytes, from, count);
                    }
                };
                return Disk.transfer(client.getInputStream(), counted, Math.min(perConnection, inAll - carried.get()));
            }
        }

        SortieClient as(String user) {
            server.as(user, "vision");
            String token = server.api().admin().createToken(user, "").secret();
            return new SortieClient(
                    () -> new Endpoint(URI.create("http://127.0.0.1:" + listener.getLocalPort()), token));
        }

        @Override
        public void close() throws IOException {
            listener.close();
        }
    }

    private static Path random(long seed) throws IOException {
        byte[] content = new byte[SIZE];
        new Random(seed).nextBytes(content);
        return Files.write(server.folder.resolve("large"), content);
    }

    private static Path stored(Path file) throws IOException {
        return BlobStore.place(server.home.root().resolve("store"), Disk.hash(file));
    }

    private static long kilobytesOnDisk(Path file) throws IOException {
        Process du = new ProcessBuilder("du", "-k", file.toString()).start();
        return Long.parseLong(du.inputReader().readLine().replaceFirst("\\s.*", ""));
    }

    @Test
    void aFileGetsThroughConnectionsThatCarryOnlyAPartAndCountsOnce() throws IOException {
        server.configure(TestServer.TEAMS.replace("auth: true", "auth: true, max_upload: 16MB"));
        Path file = random(1);
        try (var relay = new CuttingRelay(SIZE / 5)) {
            relay.as("ann").catalogue().upload(file, server.home);
        }
        assertThat(stored(file)).hasSameBinaryContentAs(file);
    }

    @Test
    void aLaterCommandGoesOnWhereTheSameUsersUploadWasCut() throws IOException {
        Path file = random(2);
        try (var relay = new CuttingRelay(Long.MAX_VALUE)) {
            SortieClient ann = relay.as("ann");
            relay.inAll = SIZE * 3 / 4;
            assertThatThrownBy(() -> ann.catalogue().upload(file, server.home))
                    .hasMessageContaining("can't be reached");
            assertThat(stored(file)).doesNotExist();

            relay.inAll = Long.MAX_VALUE;
            relay.carried.set(0);
            relay.as("bob").catalogue().upload(file, server.home);
            assertThat(relay.carried.getAndSet(0)).isGreaterThan(SIZE);
            ann.catalogue().upload(file, server.home);
            assertThat(relay.carried.get()).isLessThan(SIZE / 2);
        }
        assertThat(stored(file)).hasSameBinaryContentAs(file);
    }

    @Test
    void aNewFileIsReadOnceForAServerOnThisMachine() throws IOException {
        Path file = random(3);
        var moved = new AtomicLong();
        var client = new SortieClient(
                () -> LocalServer.endpoint(server.home.address().orElseThrow()),
                (kind, bytes) -> new TransferListener.Transfer() {
                    @Override
                    public void advance(long more) {
                        moved.addAndGet(more);
                    }

                    @Override
                    public void close() {}
                });
        client.catalogue().upload(file, server.home);
        assertThat(stored(file)).hasSameBinaryContentAs(file);
        assertThat(moved.get()).isBetween((long) SIZE, SIZE + 1000L);
    }

    @Test
    void holesStayInTheStoreAndWhenDelivered() throws IOException {
        server.shell("echo start > large; dd if=/dev/null of=large bs=1048576 seek=40 2>/dev/null");
        Path file = server.folder.resolve("large");
        Uploaded sent = server.api().catalogue().upload(file, server.home);
        StoredFiles remote = server.api()::download;
        remote.copy(server.api().catalogue().tree(sent.tree()), server.folder.resolve("copy"));

        Path copy = server.folder.resolve("copy/large");
        assertThat(Files.mismatch(file, copy)).isEqualTo(-1);
        assertThat(List.of(kilobytesOnDisk(stored(file)), kilobytesOnDisk(copy)))
                .allMatch(it -> it < 1024);
    }
}
