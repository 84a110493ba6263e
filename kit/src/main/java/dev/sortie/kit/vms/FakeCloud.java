package dev.sortie.kit.vms;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.sortie.files.Disk;
import dev.sortie.kit.Harness;
import dev.sortie.model.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A provider on loopback: its machines, and what can go wrong between it and a client. */
public abstract class FakeCloud implements AutoCloseable {
    enum Fault {
        LOST_REQUEST,
        LOST_REPLY,
        ERROR_AFTER_ACTING
    }

    public record Reply(int status, String body) {
        public static Reply json(int status, Object body) {
            return new Reply(status, Json.write(body));
        }
    }

    public static final class Guest {
        public String id;
        public String name;
        public String owner;
        public String size;
        public String userData;
        public String address;
        public boolean spot;
        public Map<String, String> order;
        public Path folder;
        public Process process;
        public volatile boolean stopped;
        public volatile boolean gone;
        public volatile boolean reclaimed;
        /** Whether a client has tried to stop or delete it. */
        public volatile boolean touched;
    }

    public final List<Guest> guests = new CopyOnWriteArrayList<>();
    /** Sizes, with " spot" after them for that market, of which there are none to be had. */
    public final Set<String> soldOut = ConcurrentHashMap.newKeySet();

    public final int sshPort;
    final AtomicInteger requests = new AtomicInteger();
    /** By the number of the request. */
    final Map<Integer, Fault> faults = new ConcurrentHashMap<>();

    volatile boolean down;
    /** Whether each machine is a real sshd, which needs root. */
    public volatile boolean real;

    /** Whether it is moreover a whole machine in QEMU. */
    public volatile boolean emulated;

    public volatile boolean runsUserData = true;
    private final HttpServer server;

    protected FakeCloud() {
        try (var free = new java.net.ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            sshPort = free.getLocalPort();
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        server.createContext("/", this::serve);
        server.start();
    }

    /** The keys that lead a pool here, for a YAML mapping on one line. */
    public abstract String account();

    /** The keys of a template with 2 CPUs. */
    public abstract String small();

    /** The same with more CPUs and a GPU. */
    public abstract String large();

    /** What the large one is called in {@link Guest#size}. */
    public abstract String largeSize();

    public abstract Reply answer(HttpExchange request, String body) throws IOException;

    /** Makes a machine that no pool has ordered. */
    public Guest plant(String name, String owner) {
        return make(UUID.randomUUID().toString(), name, owner, "other", false, null, Map.of());
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    public List<Guest> alive() {
        return guests.stream().filter(it -> !it.gone).toList();
    }

    public Guest named(String name) {
        return guests.stream().filter(it -> it.name.equals(name)).findFirst().orElseThrow();
    }

    public synchronized Guest make(
            String id,
            String name,
            String owner,
            String size,
            boolean spot,
            String userData,
            Map<String, String> order) {
        var guest = new Guest();
        guest.id = id;
        guest.name = name;
        guest.owner = owner;
        guest.size = size;
        guest.spot = spot;
        guest.order = order;
        guest.address = "127.77." + guests.size() / 250 + "." + (guests.size() % 250 + 1);
        guest.userData =
                userData == null ? null : new String(Base64.getDecoder().decode(userData), UTF_8);
        if (real && guest.userData != null) {
            boot(guest);
        }
        guests.add(guest);
        return guest;
    }

    private void boot(Guest guest) {
        try {
            guest.folder = Files.createTempDirectory("sortie-guest");
            if (runsUserData) {
                Files.writeString(guest.folder.resolve("user-data"), guest.userData);
            }
            guest.process = new ProcessBuilder(command(guest))
                    .redirectErrorStream(true)
                    .redirectOutput(guest.folder.resolve("console").toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<String> command(Guest guest) {
        String folder = guest.folder.toString();
        String door = guest.address + ":" + sshPort;
        if (emulated) {
            return List.of(Harness.ROOT.resolve("testbed/vm.sh").toString(), "boot", folder, door);
        }
        var command = new ArrayList<>(List.of(
                "env -i PATH=/usr/bin:/bin unshare --pid --uts --ipc --mount --propagation private --kill-child --mount-proc bash"
                        .split(" ")));
        command.add(Harness.ROOT.resolve("e2e/src/test/resources/guest.sh").toString());
        command.addAll(List.of(folder, door, guest.size.equals(largeSize()) ? "1" : "0"));
        return command;
    }

    public void stop(Guest guest) {
        guest.stopped = true;
        if (guest.process != null) {
            guest.process.destroyForcibly().onExit().join();
        }
    }

    public void end(Guest guest) {
        stop(guest);
        guest.gone = true;
    }

    private synchronized void serve(HttpExchange request) throws IOException {
        try (request) {
            String body = new String(request.getRequestBody().readAllBytes(), UTF_8);
            Fault fault = faults.remove(requests.incrementAndGet());
            if (fault == Fault.LOST_REQUEST) {
                return;
            }
            Reply reply = down ? new Reply(503, "<html>Service Unavailable</html>") : answer(request, body);
            if (fault != Fault.LOST_REPLY) {
                reply = fault == null ? reply : new Reply(502, "<html>Bad Gateway</html>");
                byte[] bytes = reply.body().getBytes(UTF_8);
                request.sendResponseHeaders(reply.status(), bytes.length == 0 ? -1 : bytes.length);
                request.getResponseBody().write(bytes);
            }
        }
    }

    public static Map<String, String> form(String text) {
        var all = new TreeMap<String, String>();
        for (String pair : text == null ? new String[0] : text.split("&")) {
            String[] parts = (pair + "=").split("=", -1);
            all.put(URLDecoder.decode(parts[0], UTF_8), URLDecoder.decode(parts[1], UTF_8));
        }
        return all;
    }

    /** Ends all machines, and forgets them. */
    public synchronized void reset() {
        for (Guest guest : guests) {
            stop(guest);
            if (guest.folder != null) {
                Harness.unchecked(() -> {
                    Disk.delete(guest.folder);
                    return guest;
                });
            }
        }
        guests.clear();
        soldOut.clear();
        faults.clear();
        runsUserData = true;
        down = false;
    }

    @Override
    public void close() {
        reset();
        server.stop(0);
    }
}
