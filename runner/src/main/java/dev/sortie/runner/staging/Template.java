package dev.sortie.runner.staging;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Tree;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The layout of a folder from which slots copy shared files. {@code workspace.sh} describes it. */
public final class Template {
    public static final String FILES = "files";
    public static final String FOLLOW = "follow";

    /** It is written last, with the time of the newest file. */
    public static final String COUNT = "count";

    private Template() {}

    /** Writes the lists of the files whose copies have to be given their mode, and returns what {@link #COUNT} is to hold. */
    public static byte[] writeModes(Tree files, Predicate<Tree.Entry> hasOtherMode, WorkspaceContents.Sink sink)
            throws IOException {
        Map<String, String> lists = files.entries().stream()
                .filter(hasOtherMode)
                .collect(Collectors.groupingBy(
                        it -> Integer.toOctalString(it.mode()),
                        TreeMap::new,
                        Collectors.mapping(it -> "./" + it.path() + "\0", Collectors.joining())));
        for (var list : lists.entrySet()) {
            sink.text("modes/" + list.getKey(), list.getValue().getBytes(UTF_8));
        }
        return (WorkspaceContents.of(files).listedLines() + " " + String.join(" ", lists.keySet()) + "\n")
                .getBytes(UTF_8);
    }
}
