package dev.sortie.pools.orchestrator;

import dev.sortie.files.Text;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The script that runs an attempt inside its container. Its header gives the verbs. */
public final class Wrapper {
    /** A container gets the script in this variable, so that a command that enters it later is short. */
    public static final String VARIABLE = "SORTIE_WRAPPER";

    /** The exit code of a wrapper that did not start its task, and now never will. */
    public static final int NEVER_RAN = 75;

    public static final String TEXT = script(Wrapper.class, "wrapper.sh");

    private Wrapper() {}

    public static List<String> command(Object... arguments) {
        return Stream.concat(
                        Stream.of("sh", "-c", "eval \"$" + VARIABLE + "\"", "sortie"),
                        Arrays.stream(arguments).map(String::valueOf))
                .toList();
    }

    /** A script without its comments and indentation, since every container's description holds a copy. */
    public static String script(Class<?> beside, String name) {
        return Text.resource(beside, name)
                .lines()
                .map(String::strip)
                .filter(it -> !it.isEmpty() && !it.startsWith("#"))
                .collect(Collectors.joining("\n"));
    }
}
