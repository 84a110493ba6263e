package dev.sortie.runner;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Tree;
import dev.sortie.model.state.Phase;
import dev.sortie.pool.Launch;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Moves attempts' files to and from one node. Several threads use it at once. */
public interface Workspaces {
    /** How many of a run's failed tasks have their workspace kept on a node. */
    int FAILED_KEPT = 20;

    /** An attempt's paths on the node. */
    record Place(String folder, String log, String metrics) {}

    /** What was found of the declared outputs, and what is wrong with them if anything is. */
    record Collected(Tree outputs, @Nullable String missing) {
        public static final Collected NOTHING = new Collected(Tree.EMPTY, null);
    }

    /** What to bring back of an attempt, beside its log. */
    enum Wanted {
        LOG,
        /** What a failed attempt left of its outputs. Its workspace may be kept. */
        REMAINS,
        OUTPUTS
    }

    /** An attempt whose end is committed. */
    record Released(Launch launch, Phase end) {}

    /** Whether each call costs a trip to the node, so that it should be given many attempts at once. */
    boolean remote();

    /** May be asked once the runner is connected. */
    Place place(Launch launch);

    /** Makes it possible to claim adopted attempts. */
    void prepareClaims(List<Launch> launches) throws IOException;

    /** Fills workspaces, and returns why those that can never be filled can't. Gives up early on unwanted ones. */
    Map<AttemptId, String> stage(List<Launch> launches, Predicate<Launch> wanted) throws IOException;

    /** Brings the server's copies of running attempts' logs and metrics up to date. */
    void follow(List<Launch> running) throws IOException;

    /** Of attempts that have ended, some that wrote no metrics: as many as it is quicker to tell of at once. */
    default Set<AttemptId> withoutMetrics(List<Launch> ended) {
        return Set.of();
    }

    /** Brings logs and metrics back, and finds and stores outputs. Safe to repeat until the release. */
    Map<AttemptId, Collected> collect(List<Launch> launches, Function<Launch, Wanted> wanted) throws IOException;

    void release(List<Released> attempts) throws IOException;

    /** Removes what is left when no attempt and no slot is. */
    void tidy() throws IOException;
}
