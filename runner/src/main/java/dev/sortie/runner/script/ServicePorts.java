package dev.sortie.runner.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.plan.Service;
import dev.sortie.runner.logs.Logs;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Gives a service free ports on its node, and tells the server of them through the first line of the log. */
public final class ServicePorts {
    private static final Pattern LINE =
            Pattern.compile("\\ASortie: reachable at ([\\w.-]+)((?:, port \\d{1,5} as \\d{1,5})+)\n");
    private static final Pattern PAIR = Pattern.compile("(\\d+) as (\\d+)");

    /** Where a service listens: a host as its pool's login sees it, and the port there for each that was asked for. */
    public record Found(String host, Map<Integer, Integer> ports) {}

    private ServicePorts() {}

    /** Bash lines that choose the ports. On a cluster the login node must reach them; elsewhere only the node itself. */
    public static String choose(Service service, boolean cluster) {
        ShellScript script = ShellScript.of(ServicePorts.class, "ports.sh").call("_s_listen_on", cluster);
        service.ports().forEach(it -> script.call("_s_choose_port", it.number(), it.candidates()));
        return script.call("_s_announce_ports").text();
    }

    /** What a service is told, as words for bash after {@link #choose}; or as plain values, if it has a network of its own. */
    public static Map<String, String> variables(Service service, boolean ownNetwork) {
        String start = ownNetwork ? "" : "$_s_port";
        var variables = new LinkedHashMap<String, String>();
        variables.put("SORTIE_HOST", ownNetwork ? "0.0.0.0" : "$_s_bind");
        variables.put("SORTIE_PORT", start + service.ports().get(0).number());
        service.ports().forEach(it -> variables.put("SORTIE_PORT_" + it.number(), start + it.number()));
        return variables;
    }

    /** A bash line that exports the variables of a service on the node's own network, each under a prefix. */
    public static String export(Service service, String prefix) {
        return variables(service, false).entrySet().stream()
                .map(it -> prefix + it.getKey() + "=" + it.getValue())
                .collect(Collectors.joining(" ", "export ", "\n"));
    }

    /** The options by which Docker and Podman pass the chosen ports on. */
    public static String publish(Service service) {
        return service.ports().stream()
                .map(it -> " -p $_s_bind:$_s_port" + it.number() + ":" + it.number())
                .collect(Collectors.joining());
    }

    /** Nothing until the line has been written. */
    public static Optional<Found> read(Path log) throws IOException {
        Matcher line = LINE.matcher(new String(Logs.read(log, 0, 2048, List.of(), false), UTF_8));
        return line.find()
                ? Optional.of(new Found(
                        line.group(1),
                        PAIR.matcher(line.group(2))
                                .results()
                                .collect(Collectors.toMap(
                                        it -> Integer.valueOf(it.group(1)),
                                        it -> Integer.valueOf(it.group(2)),
                                        (a, b) -> a))))
                : Optional.empty();
    }
}
