package dev.sortie.pools.batch.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DialectTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurm | NEVER   | sbatch: fatal: --mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.
            slurm | NEVER   | sbatch: error: Batch job submission failed: Time limit specification required, but not provided
            slurm | NEVER   | sbatch: error: Batch job submission failed: No partition specified or system default partition
            slurm | LIMIT   | sbatch: error: QOSMaxSubmitJobPerUserLimit
            slurm | UNCLEAR | sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)
            slurm | UNCLEAR | sbatch: error: Batch job submission failed: Socket timed out on send/recv operation
            slurm | OTHER   | sbatch: error: Batch job submission failed: Unspecified error
            pbs   | NEVER   | qsub: Job rejected by all possible destinations
            pbs   | NEVER   | qsub: No default queue specified
            pbs   | UNCLEAR | qsub: cannot connect to server head (errno=15010)
            lsf   | UNCLEAR | LSF is down. Please wait ...
            sge   | UNCLEAR | error: commlib error: got select error (Connection refused)
            """)
    void onlyALimitOrSilenceIsWaitedOut(String type, Dialect.Refusal expected, String reply) {
        assertThat(Dialect.byName().get(type).refusal(reply)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurm  | --mem-per-cpu=2G        | --mem=
            slurm  | --gpus-per-node=1       | --gres
            pbs    | -l select=1:ncpus=2     | select=
            pbs    | -l place=excl           | scatter
            torque | -l pmem=2gb             | mem=
            lsf    | -R "span[hosts=1]"      | span[
            lsf    | -R "rusage[mem=2000]"   | rusage[
            lsf    | -M 2000                 | -M
            """)
    void aTypedDirectiveReplacesTheOneThatItConflictsWith(String type, String typed, String own) {
        Dialect dialect = Dialect.byName().get(type);
        Function<List<String>, String> size = extra -> String.join(
                "\n",
                dialect.size(
                        new Dialect.Request(2, 4, 1, 1, null, 1 << 30),
                        new BatchConfig.Header(null, null, null, null, null, Map.of(), null, List.of(), extra, false)));
        assertThat(size.apply(List.of())).contains(own);
        assertThat(size.apply(List.of(dialect.prefix() + " " + typed))).doesNotContain(own);
    }

    @Test
    void slurmsLimitsLeaveOutTheCpusThatNoJobCanHave() throws IOException {
        String reply = """
                main*|4|64|256000|1-00:00:00|(null)|UNLIMITED
                main*|2|32|256000|1-00:00:00|(null)|UNLIMITED
                shared|4|64|256000|1-00:00:00|(null)|48
                usable|main,shared|64|60
                """;
        assertThat(new Slurm().limits(reply, null))
                .extracting(Dialect.Limits::cpus, Dialect.Limits::fewestCpus)
                .containsExactly(60, 32);
        assertThat(new Slurm().limits(reply, "shared").cpus()).isEqualTo(48);
    }
}
