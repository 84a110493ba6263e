package dev.sortie.cli.show;

import dev.sortie.model.api.Fetch;
import java.util.function.Consumer;

/** Shows how far the fetching of one remote input has got. */
public final class FetchProgress implements Consumer<Fetch.Progress> {
    private final ProgressLine line;

    public FetchProgress(String source, Terminal terminal) {
        line = new ProgressLine("Fetching " + source.replaceAll("\\?.*", ""), terminal, System::nanoTime, true);
    }

    @Override
    public void accept(Fetch.Progress progress) {
        line.show(progress.bytes(), progress.total());
    }
}
