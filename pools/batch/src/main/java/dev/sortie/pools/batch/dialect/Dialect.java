package dev.sortie.pools.batch.dialect;

import dev.sortie.model.config.BatchConfig;
import dev.sortie.runner.SignalNotice;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Builds one scheduler's directives and commands, and reads its replies. Commands are bash text. */
public interface Dialect {
    /** What a job asks for, per node. Memory is in bytes, and 0 asks for nothing. */
    record Request(int nodes, int cpus, int gpus, @Nullable String gpuType, long memory) {
        public long megabytes() {
            return (memory + (1 << 20) - 1) >> 20;
        }
    }

    /** The largest of each size that the partition has. What is 0 is unknown, or has no limit. */
    record Limits(int nodes, int cpus, int fewestCpus, long memory, int gpus, String gpuTypes, long seconds) {
        public static final Limits UNKNOWN = new Limits(0, 0, 0, 0, 0, "", 0);
    }

    /** What a failed submission means. */
    enum Refusal {
        /** The user has as many jobs as are allowed. */
        LIMIT,
        /** This request will never be taken. */
        NEVER,
        /** The job may or may not have been accepted. */
        UNCLEAR
    }

    static Dialect of(String type) {
        return switch (type) {
            case "slurm" -> new Slurm();
            case "pbs" -> new PbsPro();
            case "torque" -> new Torque();
            case "sge" -> new GridEngine();
            case "lsf" -> new Lsf();
            default -> throw new IllegalArgumentException(type);
        };
    }

    /** What each directive starts with. */
    String prefix();

    /** The directives that name the job, send its output to the file {@code output}, and forbid running it twice. */
    List<String> identity(String name);

    List<String> size(Request request, BatchConfig.Header header);

    String time(long seconds);

    /** The directives for the partition, account, QOS and priority. */
    List<String> place(BatchConfig.Header header);

    /** Submits {@code job.sh} from the current folder. The name is given again, so that no typed directive changes it. */
    String submit(String name);

    /** Succeeds if {@code job.sh} would be accepted, and leaves no job behind. */
    String validate();

    Optional<String> jobId(String reply);

    Refusal refusal(String reply);

    /** Lists all of the user's jobs. */
    String status();

    /** Throws if the reply is not a listing. */
    List<JobStatus> listed(String reply) throws IOException;

    /** Asks how jobs that are no longer listed have ended. It may fail, since not every cluster keeps a history. */
    String history(List<String> ids);

    List<JobStatus> remembered(String reply) throws IOException;

    String cancel(List<String> ids);

    /** For the schedulers that can tell. */
    default Optional<String> askLimits() {
        return Optional.empty();
    }

    /** Throws if there is no such partition. */
    default Limits limits(String reply, @Nullable String partition) throws IOException {
        return Limits.UNKNOWN;
    }

    /** How a task's log shows that a part of this job was signalled while the job went on, if that can happen. */
    default Optional<SignalNotice> signalNotice(String jobId) {
        return Optional.empty();
    }
}
