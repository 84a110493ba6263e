package dev.sortie.spec.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.Value;
import dev.sortie.model.plan.TaskSpec;
import dev.sortie.spec.experiment.Experiments;
import dev.sortie.spec.experiment.OneLiner;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VariableCheckTest {
    @TempDir
    Path folder;

    private TaskSpec job(String script, String keys) throws IOException {
        String step = "steps:\n  s:\n    matrix: {rate: [1], seed: [2]}\n    run: "
                + Value.string(script).toJson() + "\n    " + keys;
        return Experiments.read(folder, step).step("s").spec();
    }

    /** Runs a job in real bash, and returns its exit code and what it printed. */
    private String run(TaskSpec spec, Map<String, String> environment) throws Exception {
        var bash = new ProcessBuilder(
                        "bash",
                        "-e",
                        "-c",
                        spec.command().setup() + "\n" + spec.command().run())
                .directory(folder.toFile())
                .redirectErrorStream(true);
        bash.environment().putAll(environment);
        Process process = bash.start();
        String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
        return process.waitFor() + " " + printed.strip();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "train --epochs $epochs",
                "train epochs=$epochs",
                "echo \"it's ${epochs}\"",
                "echo ${epochs%.0}",
                "echo $((epochs + 1))",
                "echo \"$(echo \"$epochs\")\"",
                "echo `echo $epochs`",
                "cat <<END\nit's $epochs\nEND",
                "cat <<'END'\nit's\nEND\necho $epochs",
                "# it's\necho $epochs",
                "[ \"$epochs\" = 1 ]",
                "source .venv/bin/activate && train $epochs",
                "echo $# $epochs",
                "case $rate in 1) echo $epochs ;; esac",
                "echo 'epochs=1'; echo $epochs"
            })
    void aVariableThatNothingSetsIsRefused(String script) {
        assertThatThrownBy(() -> job(script, ""))
                .hasMessageEndingWith(
                        "sortie.yaml:4: the command uses $epochs, which nothing sets; choose from rate, seed. If it may be empty, write ${epochs-}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo ${x:-1} ${y-} ${z:+--z $z} ${w:=2} $w ${v:?}",
                "awk '{print $NF, $x}'",
                "echo \\$x \"\\$y\" $'\\'$z' $$x $1 $?",
                "python - <<'END'\nprint(f'$x')\nEND",
                "cat <<-\\END\n$x\n\tEND",
                "echo # $x",
                "x=1; y+=a; z[0]=1; a=(1 2); echo $x $y $z ${a[@]}",
                "for f in *; do echo $f; done",
                "for ((i = 0; i < 3; i++)); do echo $i; done",
                "while IFS=, read -r a b; do echo $a $b; done <f",
                "f() { local x=$1 y; echo $x $y; }",
                "function f { x=1; }; f; echo $x",
                "export A=1 B; echo $A $B",
                "mapfile -t all <f; echo $all",
                "printf -v x %d 1; echo $x",
                "getopts ab opt; echo $opt $OPTARG",
                "exec {fd}>f; echo >&$fd",
                "((n++)); let m=2; echo $n $m $((0x1f + 16#ff))",
                "[ -n \"$x\" ] && echo $x",
                "[[ $rate = 1 && -z $x ]] || echo $x",
                "[[ -v x ]] && echo $x",
                "[ \"$DEBUG\" = 1 ]",
                "if true; then echo $SITE; fi",
                "echo $HOME $RANDOM $SORTIE_PARAMS $OMP_NUM_THREADS $SLURM_JOB_ID $LD_LIBRARY_PATH $BASHPID $http_proxy",
                "echo $GIVEN $TOKEN $fixed",
                "source env.sh; echo $x $SEED",
                ". ./env.sh && echo $x",
                "module load gaussian; echo $g16root",
                "eval \"$(tool)\"; echo $x",
                "export $(cat .env); echo $x",
                "conda activate a; echo $CONDA_PREFIX",
                "set +u; echo $x",
                "declare -A m; m[key]=1; echo $((m[key] + 1))",
                "if [ \"$resume\" ]; then echo again; fi",
                "2>/dev/null read line < /etc/hosts; echo $line",
                "echo \"$(case $rate in 1) awk '$x' ;; esac)\"",
                "if true; then x=1; else y=2; fi; echo $x $y",
                "x=$(echo 1) y=2 true; echo $x $y"
            })
    void whatIsSetOrMayBeEmptyIsLeftAlone(String script) throws IOException {
        assertThat(job(script, "env: {GIVEN: 1}\n    secrets: [TOKEN]\n    params: {fixed: 1}")
                        .command()
                        .setup())
                .isNull();
    }

    @Test
    void theSubmittingShellMayGiveIt() throws Exception {
        assertThat(run(job("echo $FROM_SHELL", ""), Map.of("FROM_SHELL", "7"))).isEqualTo("0 7");
        assertThat(job("echo $x", "setup: prepare").command().run()).isEqualTo("echo $x");
        assertThatThrownBy(() -> job("echo $NOT_FROM_SHELL", "")).hasMessageContaining("$NOT_FROM_SHELL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pool: cluster", "image: python", "setup: source /dev/null"})
    void whereMoreMaySetItTheTaskChecksForItself(String keys) throws Exception {
        TaskSpec spec = job("echo $epochs $SITE", keys);
        assertThat(run(spec, Map.of("epochs", "3", "SITE", ""))).isEqualTo("0 3");
        assertThat(run(spec, Map.of("SITE", "a"))).startsWith("1 sortie: the command uses $epochs, which nothing sets");
        assertThat(run(spec, Map.of("epochs", "3"))).startsWith("1 sortie: the command uses $SITE, which nothing sets");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pool: cluster", "image: python"})
    void aNearMissIsRefusedOnEveryPool(String keys) {
        assertThatThrownBy(() -> job("echo $rate $sead", keys)).hasMessageContaining("did you mean 'seed'?");
    }

    @Test
    void aNearMissAmongACommandsWordsIsRefused() {
        assertThatThrownBy(() -> new OneLiner()
                        .entry("matrix", "seed", "--matrix", "1,2")
                        .read(null, List.of("train", "--seed=$sead"), folder, Experiments.options(Map.of())))
                .hasMessageContaining("did you mean 'seed'?");
    }

    @Test
    void anyTextCanBeScanned() {
        long seed = Long.getLong("seed", System.nanoTime());
        var random = new Random(seed);
        String[] pieces = "$ ${ $( $(( ( ) } ' \" ` \\ << <<- \n # x = ; [[ case esac $' < &".split(" ");
        for (int round = 0; round < 20_000; round++) {
            String script = random.ints(random.nextInt(12), 0, pieces.length)
                    .mapToObj(i -> pieces[i])
                    .collect(Collectors.joining());
            assertThatCode(() -> new ScriptVariables(script))
                    .as("seed %d: %s", seed, script)
                    .doesNotThrowAnyException();
        }
        assertThat(new ScriptVariables("$(".repeat(50_000)).unnamed).isEqualTo(ScriptVariables.Unnamed.ANYTHING);
    }
}
