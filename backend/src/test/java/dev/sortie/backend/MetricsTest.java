package dev.sortie.backend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MetricsTest {
    @TempDir
    Path folder;

    @Test
    void pythonDictionariesAndLogLinesCountBesideJson() throws IOException {
        Path file = Files.writeString(folder.resolve("metrics"), """
                {"json": 1e-3}
                1709285400.25, {'loss': 0.42, 'note': "it's True", 'done': False, 'best': None}\r
                1709285401.5, {'loss': np.float32(0.25), 'acc': tensor(1., device='cuda:0'), 'odd': nan, 'tiny': 1e-05}
                1709285402, {'cut': 0.""");
        Path log = Files.writeString(folder.resolve("log"), """
                Train step=40 loss=0.3 lr=1e-4 file=a.txt
                50%\rINFO:root:Validation epoch=2 top-1=0.9
                Training step=1 loss=9
                Test loss=9
                """);
        assertThat(Value.toJson(Metrics.last(file, log))).isEqualTo("""
                {"step":40,"Train_loss":0.3,"Train_lr":1e-4,"epoch":2,"Validation_top-1":0.9,"json":1e-3,"loss":0.25,\
                "note":"it's True","done":false,"best":null,"acc":1,"odd":"NaN","tiny":1e-05}""");
    }
}
