package dev.sortie.pool;

import dev.sortie.model.RunId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The slow things that a node is doing for runs, such as pulling an image, in words that follow their progress. */
public final class Activities {
    private final Set<Shown> current = ConcurrentHashMap.newKeySet();

    /** An activity, until it is closed. */
    public final class Shown implements AutoCloseable {
        private final RunId run;
        private final Supplier<String> text;

        private Shown(RunId run, Supplier<String> text) {
            this.run = run;
            this.text = text;
        }

        @Override
        public void close() {
            current.remove(this);
        }
    }

    /** Empty text shows nothing. */
    public Shown show(RunId run, Supplier<String> text) {
        var shown = new Shown(run, text);
        current.add(shown);
        return shown;
    }

    public List<String> of(RunId run) {
        return current.stream()
                .filter(it -> it.run.equals(run))
                .map(it -> it.text.get())
                .filter(it -> !it.isEmpty())
                .sorted()
                .toList();
    }
}
