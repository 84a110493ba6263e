package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.model.Threads;
import dev.sortie.runner.RunnerLink;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reaches a runner through two sessions: one takes commands, and the other passes the slots' bell on. */
public final class RemoteLink implements RunnerLink {
    private static final int PIECE_BYTES = 1 << 20;

    private final NodeFolder site;
    private @Nullable Session control;
    private @Nullable Session bell;
    private String unfinishedLine = "";
    private boolean fromStart = true;
    private boolean caughtUp;

    public RemoteLink(NodeFolder site) {
        this.site = site;
    }

    @Override
    public String connect(Runnable ring) throws IOException {
        close();
        ShellScript install = NodeFolder.publishFunction();
        FILES.forEach(it -> install.call("publish", "runner/" + it, RunnerLink.text(it)));
        site.run(install);
        control = site.shells().take();
        run(functions());
        String slotStates = call("check", List.of());
        fromStart = true;
        Session listening = site.shells().take();
        bell = listening;
        InputStream rings = listening.finish(functions().call("pass_on_bell").text());
        Threads.named("bell")
                .newThread(() -> {
                    try (rings) {
                        for (byte[] buffer = new byte[4096]; rings.read(buffer) >= 0; ) {
                            ring.run();
                        }
                    } catch (IOException ignored) {
                        // The next command finds out, and connects again.
                    }
                })
                .start();
        return slotStates;
    }

    @Override
    public String call(String verb, List<String> arguments) throws IOException {
        return run(new ShellScript().call("call_runner", verb, arguments)).strip();
    }

    @Override
    public void send(int slot, String orders) throws IOException {
        run(new ShellScript().call("send_orders", slot, orders));
    }

    @Override
    public void forget(int slot) {}

    @Override
    public List<String> readJournal() throws IOException {
        if (caughtUp && !fromStart) {
            // The last reply reached the end, so the caller's "until there is no more" needs no second trip.
            caughtUp = false;
            return List.of();
        }
        byte[] piece = requireNonNull(control)
                .run(new ShellScript()
                        .call("read_journal", PIECE_BYTES, fromStart)
                        .text());
        String text = (fromStart ? "" : unfinishedLine) + new String(piece, UTF_8);
        fromStart = false;
        unfinishedLine = text.substring(text.lastIndexOf('\n') + 1);
        caughtUp = text.indexOf('\n') >= 0 && piece.length < PIECE_BYTES;
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    @Override
    public void rewindJournal() {
        fromStart = true;
    }

    @Override
    public void clearJournal() throws IOException {
        run(new ShellScript().call("rm", "-f", site.path("runner/journal")));
        close();
    }

    @Override
    public void close() {
        Stream.of(control, bell).filter(Objects::nonNull).forEach(Session::close);
        control = null;
        bell = null;
    }

    private String run(ShellScript script) throws IOException {
        return new String(requireNonNull(control).run(script.text()), UTF_8);
    }

    private ShellScript functions() {
        return ShellScript.of(RemoteLink.class, "link.sh").set("runner", site.path("runner"));
    }
}
