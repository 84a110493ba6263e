package dev.sortie.runner.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sortie.model.SortieException;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellScriptTest {
    private static String run(ShellScript script) throws IOException {
        try (var shells = new Shells(ShellTransport.LOCAL)) {
            return shells.run(script.text());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a b", "$(exit 1) `exit 1` * ~ 'é\"", "two\n'lines'\\\n", "\1\n\177\t", "-n"})
    void aValueStaysText(String value) throws IOException {
        var script = new ShellScript()
                .set("one", value)
                .set("many", List.of(value, value))
                .call("printf '[%s]' \"$one\" \"${many[@]}\"", value);
        assertThat(run(script)).isEqualTo(("[" + value + "]").repeat(4));
    }

    @Test
    void collectionsAreSpreadAndOnlyANodePathIsExpanded() throws IOException {
        var script = new ShellScript()
                .set("HOME", "/h")
                .call(
                        "printf",
                        "[%s]",
                        List.of(1, List.of(), List.of(true, false)),
                        "~/a",
                        new ShellScript.NodePath("~/$b"));
        assertThat(run(script)).isEqualTo("[1][1][][~/a][/h/$b]");
    }

    @Test
    void aNulIsRefused() {
        assertThatThrownBy(() -> new ShellScript().call("echo", "a\n\0")).isInstanceOf(SortieException.class);
    }
}
