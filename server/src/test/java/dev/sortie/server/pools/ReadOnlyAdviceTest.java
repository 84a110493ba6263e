package dev.sortie.server.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.RunId;
import dev.sortie.server.TestServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReadOnlyAdviceTest {
    @RegisterExtension
    static final TestServer server =
            new TestServer("pools: {copies: {type: fake}, keeps: {type: fake, can: KEEPS_DATASETS}}");

    @Test
    void onlyALargeInputThatSeveralTasksCopyAndCouldShareIsNamed() {
        // A gigabyte of equal files is stored only once.
        server.shell("mkdir big; head -c 1048576 /dev/zero > big/0; for i in {1..1023}; do ln big/0 big/$i; done");
        server.write("small", "x");
        RunId run = server.experiment("""
                defaults: {files: [], pool: keeps}
                steps:
                  gate: {run: hold}
                  sweep: {after: gate, run: x, matrix: {i: 1..2}, inputs: [big, small]}
                  single: {after: gate, run: x, inputs: [big]}
                  linked: {after: gate, run: x, matrix: {i: 1..2}, inputs: {big: {source: big, read_only: true}}}
                  elsewhere: {after: gate, run: x, matrix: {i: 1..2}, inputs: [big], pool: copies}
                """).submit();
        assertThat(server.api().run(run.text()).warnings())
                .singleElement()
                .asString()
                .contains("step 'sweep' copies its input 'big' (1", "GB)", "'read_only: true'");
    }
}
