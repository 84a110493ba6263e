package dev.sortie.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProxiesTest {
    private static final URI FAR = URI.create("https://files.test/a");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://files.test/a       | ''                    | true
            http://files.test/a        | ''                    | false
            https://localhost:8800     | ''                    | false
            https://127.0.0.2          | ''                    | false
            https://[::1]:8800         | ''                    | false
            https://127.0.0.1.test     | ''                    | true
            https://files.test         | *                     | false
            https://Files.Lab.test     | other, LAB.test       | false
            https://my_files.lab.test  | *.lab.test            | false
            https://lab.test           | .lab.test             | false
            https://mylab.test         | lab.test,,.           | true
            https://lab.test           | lab.test:443          | false
            https://lab.test:8443      | lab.test:443          | true
            https://10.1.2.3:6443      | 10.0.0.0/8            | false
            https://11.1.2.3           | 10.0.0.0/8,11.0.0.0/x | true
            https://[fd00::5]          | fd00::/8              | false
            https://[fe00::5]          | fd00::/8 10.0.0.0/0   | true
            """)
    void onlyWhatIsNotExcusedGoesThroughTheProxy(URI address, String excused, boolean through) throws IOException {
        var proxies = new Proxies(Map.of("HTTPS_PROXY", "gate:3128", "no_proxy", excused));
        assertThat(proxies.serverFor(address).isPresent()).isEqualTo(through);
    }

    @Test
    void theLowerCaseNameComesFirstAndALoginIsDecoded() throws IOException {
        Proxies.ProxyServer gate = new Proxies(
                        Map.of("https_proxy", "http://ada:p%40+:w@gate:3128/", "HTTPS_PROXY", "other"))
                .serverFor(FAR)
                .orElseThrow();
        assertThat(gate.address().getHostString() + ":" + gate.address().getPort())
                .isEqualTo("gate:3128");
        assertThat(gate.authorization()).contains("Basic YWRhOnBAKzp3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"socks5://ada:hush@gate:1080", "https://gate", "ada:hush%@gate", "gate:99999", "gate/a b"})
    void anUnusableProxyIsNamedButNotShownAndSparesLoopback(String value) throws IOException {
        var proxies = new Proxies(Map.of("https_proxy", value));
        assertThatThrownBy(() -> proxies.open(FAR))
                .hasMessage("https_proxy is not of the form http://[USER:PASSWORD@]HOST:PORT");
        assertThat(proxies.serverFor(URI.create("https://127.0.0.1"))).isEmpty();
    }
}
