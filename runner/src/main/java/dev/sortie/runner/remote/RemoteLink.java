package dev.sortie.runner.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.model.Shell;
import dev.sortie.model.Threads;
import dev.sortie.runner.RunnerLink;
import dev.sortie.runner.shell.Session;
import dev.sortie.runner.shell.Shells;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reaches a runner through two sessions: one takes commands, and the other passes the slots' bell on. */
public final class RemoteLink implements RunnerLink {
    private static final int PIECE_BYTES = 1 << 20;
    /** Passes over the zeros that a power cut leaves. */
    private static final String READ_PIECE = """
            { while IFS= read -r -d '' -n %1$d -u 9 text && ((${#text} < %1$d)); do printf %%s "$text"; done
            printf %%s "$text"; }""".formatted(PIECE_BYTES);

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
        site.run(FILES.stream()
                .map(it -> "printf %s " + Shell.quote(RunnerLink.text(it))
                        + " >runner/new.$$ && mv runner/new.$$ runner/" + it)
                .collect(Collectors.joining(" && ", "mkdir -p runner && ", "")));
        control = site.shells().take();
        String slotStates = call("check", List.of());
        fromStart = true;
        Session listening = site.shells().take();
        bell = listening;
        // The reader goes when the connection does, which shows as the end of its input.
        InputStream rings = listening.finish("cat <>" + file("bell") + " & read -r; kill $!");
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
        return run("env -i PATH=\"$PATH\" bash " + file("runner.sh") + " " + verb + " "
                        + Shell.quote(site.path("runner")) + " " + Shells.words(arguments) + " 9<&-")
                .strip();
    }

    @Override
    public void send(int slot, String orders) throws IOException {
        run("printf %s " + Shell.quoteLines(orders) + " >>" + file("slots/" + slot + "/orders") + " && echo 1<>"
                + file("slots/" + slot + "/wake"));
    }

    @Override
    public void forget(int slot) {}

    /** The shell keeps the journal open, and so its place in it, which spares a process per look. */
    @Override
    public List<String> readJournal() throws IOException {
        if (caughtUp && !fromStart) {
            // The last reply reached the end, so the caller's "until there is no more" needs no second trip.
            caughtUp = false;
            return List.of();
        }
        String open = fromStart ? "command exec 9<" + file("journal") + " && " : "";
        byte[] piece = requireNonNull(control).run(open + READ_PIECE);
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
        run("rm -f " + file("journal"));
        close();
    }

    @Override
    public void close() {
        Stream.of(control, bell).filter(Objects::nonNull).forEach(Session::close);
        control = null;
        bell = null;
    }

    private String run(String script) throws IOException {
        return new String(requireNonNull(control).run(script), UTF_8);
    }

    private String file(String name) {
        return Shell.quote(site.path("runner/" + name));
    }
}
