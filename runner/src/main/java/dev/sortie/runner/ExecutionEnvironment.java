package dev.sortie.runner;

import dev.sortie.model.state.Failure;
import dev.sortie.pool.Launch;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What a task runs inside on one node: a plain shell, or a container. */
public interface ExecutionEnvironment {

    /**
     * What a slot is to run.
     *
     * @param after bash text that ends what the task runs in. It exits with 0 once that is gone, with 3 if the task also
     *     ran out of memory, and otherwise is run again. Empty if there is nothing to end.
     */
    record Command(
            String script, String check, String after, Map<String, String> environment, Map<String, String> variables) {
        @Override
        public String toString() {
            return script;
        }
    }

    /** Nothing that the task asks for can make it runnable here. The message follows the task's name. */
    final class Unrunnable extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final Failure.Kind kind;
        private final String log;

        /** For want of its image. */
        public Unrunnable(String message, String log) {
            this(Failure.Kind.IMAGE, message, log);
        }

        public Unrunnable(Failure.Kind kind, String message, String log) {
            super(message);
            this.kind = kind;
            this.log = log;
        }

        Failure.Kind kind() {
            return kind;
        }

        String log() {
            return log;
        }
    }

    /** Gets what the attempt needs, such as its image. Fails with {@link Unrunnable}, or anything else if the node is at fault. */
    CompletableFuture<?> prepare(Launch launch);

    /** May be asked once the preparation has succeeded. */
    Command command(Launch launch, Workspaces.Place place);

    /** Removes what is left when no attempt is. */
    void tidy() throws IOException;
}
