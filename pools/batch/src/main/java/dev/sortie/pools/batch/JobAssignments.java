package dev.sortie.pools.batch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.state.Failure;
import dev.sortie.pool.tracker.TrackedAttempt.Stage;
import dev.sortie.pool.tracker.TrackedAttempt.Wish;
import dev.sortie.runner.JournalRecord;
import dev.sortie.runner.RunnerAttempt;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Which job has which attempt, and the attempts whose end can't be told yet. Times are by {@link System#nanoTime}. */
final class JobAssignments {
    /** A job that is told to end says so within a second. */
    private static final long OWN_SIGNAL_NANOS = TimeUnit.SECONDS.toNanos(5);

    private record Stay(Allocation job, boolean first) {}

    private record Warned(JournalRecord end, long at) {}

    private final Map<RunnerAttempt, Stay> stays = new HashMap<>();
    private final Map<RunnerAttempt, Warned> warned = new HashMap<>();
    /** Claimed, and in no journal, since when. */
    private final Map<RunnerAttempt, Long> unaccounted = new HashMap<>();

    private final BiConsumer<RunnerAttempt, JournalRecord> onward;
    private final Predicate<RunnerAttempt> goesOn;

    /** {@code onward} gets each record once the attempt's verdict, if it needs one, is set. {@code goesOn} tells whether a task may take one whole job after another for free. */
    JobAssignments(BiConsumer<RunnerAttempt, JournalRecord> onward, Predicate<RunnerAttempt> goesOn) {
        this.goesOn = goesOn;
        this.onward = onward;
    }

    void take(Allocation job, RunnerAttempt attempt, JournalRecord record) {
        if (stays.putIfAbsent(attempt, new Stay(job, job.taken <= job.packing.slots())) == null) {
            job.referred++;
        }
        attempt.node = requireNonNullElse(job.node, attempt.node);
        if (record.kind() == JournalRecord.Kind.STARTED || record.kind() == JournalRecord.Kind.RUNNING) {
            job.running.add(attempt);
        } else if (record.how().equals("evicted")) {
            warned.putIfAbsent(attempt, new Warned(record, System.nanoTime()));
            return;
        } else {
            job.running.remove(attempt);
        }
        onward.accept(attempt, record);
    }

    Optional<Allocation> jobOf(RunnerAttempt attempt) {
        return Optional.ofNullable(stays.get(attempt)).map(Stay::job);
    }

    /** Ends the attempts of a job that is over. */
    void evict(Allocation job) {
        List.copyOf(job.running).forEach(this::end);
    }

    /** Notes an attempt that somebody has claimed. Its job may have died before it could say so. */
    void suspect(RunnerAttempt attempt) {
        unaccounted.putIfAbsent(attempt, System.nanoTime());
    }

    /** Ends the attempts for which nothing more is to be learnt. The journals have just been read. */
    void settle(Duration diskDelay) {
        long now = System.nanoTime();
        Map.copyOf(warned).forEach((attempt, end) -> {
            String closed = jobOf(attempt).orElseThrow().closed;
            // After a signal it is the scheduler that knows the cause.
            if ("expired".equals(closed)
                    || attempt.wish() == Wish.STOP
                    || (!"signal".equals(closed) && now - end.at() > OWN_SIGNAL_NANOS)) {
                end(attempt);
            }
        });
        unaccounted.keySet().removeIf(it -> it.stage() != Stage.OFFERED);
        Map.copyOf(unaccounted).forEach((attempt, since) -> {
            if (now - since > diskDelay.toNanos() + OWN_SIGNAL_NANOS) {
                attempt.verdict =
                        new Failure(Failure.Kind.LOST, "was lost: the job that took it ended before it could start");
                onward.accept(attempt, lost(attempt));
            }
        });
    }

    void remove(RunnerAttempt attempt) {
        warned.remove(attempt);
        Stay stay = stays.remove(attempt);
        if (stay != null) {
            stay.job().referred--;
            stay.job().running.remove(attempt);
        }
    }

    private void end(RunnerAttempt attempt) {
        Stay stay = requireNonNull(stays.get(attempt));
        Warned end = warned.remove(attempt);
        stay.job().running.remove(attempt);
        attempt.verdict = stay.job().verdict(stay.first() && !goesOn.test(attempt));
        onward.accept(attempt, end == null ? lost(attempt) : end.end());
    }

    private static JournalRecord lost(RunnerAttempt attempt) {
        return new JournalRecord(JournalRecord.Kind.LOST, attempt.launch.id().toString(), 0, "", 0);
    }
}
