package dev.sortie.spec.yaml;

import dev.sortie.model.SortieException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.events.SequenceStartEvent;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** Builds a {@link Yaml} tree, and refuses one that is too deep or that aliases would blow up. */
public final class YamlReader {
    private static final Pattern PASTED_SPACE = Pattern.compile("^ *+(?:[\\w-]++:)?\\u00A0", Pattern.MULTILINE);
    private static final int MAX_DEPTH = 50;
    /** A value weighs its length and this much more. Aliases count as what they stand for. */
    private static final int WEIGHT_PER_VALUE = 32;

    private static final long MAX_WEIGHT = 64L << 20;

    private record Anchored(Yaml value, long weight, int height) {}

    private final String file;
    private final Iterator<Event> events;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private long weight;
    private int deepest;

    private YamlReader(String file, String text) {
        this.file = file;
        events = new Parse(LoadSettings.builder()
                        .setCodePointLimit(TextFile.MAX_BYTES)
                        .setBufferSize(1 << 16)
                        .build())
                .parseString(text)
                .iterator();
    }

    /** The mapping that a file holds; an empty one if the file has only comments. */
    public static Yaml.Mapping read(Path file, String shownAs) {
        return parse(TextFile.read(file, shownAs), shownAs);
    }

    public static Yaml.Mapping parse(String text, String file) {
        Matcher pasted = PASTED_SPACE.matcher(text);
        if (pasted.find()) {
            throw new SourceLocation(
                            file, (int) text.substring(0, pasted.end()).lines().count())
                    .error(
                            "there is a no-break space here, as text from a web page often has; replace it with a plain space");
        }
        try {
            return new YamlReader(file, text).document();
        } catch (MarkedYamlEngineException e) {
            String problem = String.valueOf(e.getProblem());
            int line = e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(0);
            String begun = e.getContextMark()
                    .map(mark -> mark.getLine() + 1)
                    .filter(it -> it != line)
                    .map(it -> " (" + e.getContext() + " from line " + it + ")")
                    .orElse("");
            String fix = problem.contains("TAB")
                    ? "indent with spaces, not tabs"
                    : "check the indentation, and put values that hold ': ', '${' or '*' in quotes";
            throw new SourceLocation(file, line).error("this is not valid YAML: " + problem + begun + "; " + fix);
        } catch (ReaderException e) {
            int line = (int) text.codePoints()
                            .limit(e.getPosition())
                            .filter(c -> c == '\n')
                            .count()
                    + 1;
            throw new SourceLocation(file, line)
                    .error(String.format(
                            Locale.ROOT,
                            "YAML does not allow the character U+%04X; remove it, or save the file as UTF-8",
                            e.getCodePoint()));
        } catch (YamlEngineException e) {
            throw new SourceLocation(file, 0).error("this is not valid YAML: " + e.getMessage());
        }
    }

    /** A list or mapping on one line, such as {@code [64, 64]}, if the text is exactly that. */
    public static Optional<Yaml> flow(String text) {
        if (!text.matches("\\[.*]|\\{.*}")) {
            return Optional.empty();
        }
        try {
            return parse("value: " + text, "a value").get("value");
        } catch (SortieException notYaml) {
            return Optional.empty();
        }
    }

    private Yaml.Mapping document() {
        Yaml.Mapping root = null;
        while (events.hasNext()) {
            if (events.next() instanceof NodeEvent start) {
                Yaml value = value(start, 0);
                if (value.isNull()) {
                    continue;
                }
                if (root != null || !(value instanceof Yaml.Mapping mapping)) {
                    throw value.where()
                            .error(
                                    root != null
                                            ? "a second YAML document starts here; keep one per file"
                                            : "the file must hold 'key: value' lines");
                }
                root = mapping;
            }
        }
        return root == null ? Yaml.Mapping.empty(new SourceLocation(file, 1)) : root;
    }

    private Yaml value(NodeEvent event, int depth) {
        var where = new SourceLocation(
                file, event.getStartMark().map(mark -> mark.getLine() + 1).orElse(0));
        if (event instanceof AliasEvent alias) {
            Anchored anchored = anchors.get(alias.getAlias().getValue());
            if (anchored == null) {
                throw where.error("no anchor is named '" + alias.getAlias().getValue()
                        + "'; if this is a glob, put it in quotes");
            }
            grow(anchored.weight(), depth + anchored.height(), where);
            return anchored.value();
        }
        long weightBefore = weight;
        int deepestBefore = deepest;
        deepest = 0;
        grow(WEIGHT_PER_VALUE, depth, where);
        Yaml value;
        if (event instanceof ScalarEvent scalar) {
            grow(scalar.getValue().length(), depth, where);
            if (scalar.getTag().filter(tag -> !tag.startsWith("tag:yaml.org")).isPresent()) {
                throw where.error("YAML reads a leading '!' as a tag; put the value in quotes");
            }
            value = new Yaml.Scalar(
                    scalar.getValue(),
                    scalar.isPlain()
                            && scalar.getTag()
                                    .filter(tag -> tag.endsWith(":str"))
                                    .isEmpty(),
                    where);
        } else {
            value = event instanceof SequenceStartEvent ? sequence(where, depth) : mapping(where, depth);
        }
        var anchored = new Anchored(value, weight - weightBefore, deepest - depth);
        event.getAnchor().ifPresent(anchor -> anchors.put(anchor.getValue(), anchored));
        deepest = Math.max(deepest, deepestBefore);
        return value;
    }

    private Yaml sequence(SourceLocation where, int depth) {
        var items = new ArrayList<Yaml>();
        for (Event next = events.next(); !(next instanceof CollectionEndEvent); next = events.next()) {
            items.add(value((NodeEvent) next, depth + 1));
        }
        return new Yaml.Sequence(items, where);
    }

    private Yaml mapping(SourceLocation where, int depth) {
        var own = new Yaml.Mapping(new LinkedHashMap<>(), new HashMap<>(), where);
        var merged = new ArrayList<Yaml>();
        for (Event next = events.next(); !(next instanceof CollectionEndEvent); next = events.next()) {
            Yaml key = value((NodeEvent) next, depth + 1);
            Yaml value = value((NodeEvent) events.next(), depth + 1);
            String name = key.asText("a key");
            if (name.equals("<<")) {
                merged.addAll(value.asList());
            } else if (own.entries().put(name, value) != null && !name.startsWith("_comment")) {
                throw key.where()
                        .error("'" + name + "' is given twice, here and on line "
                                + own.at(name).line() + "; keep one");
            } else {
                own.keyLines().put(name, key.where());
            }
        }
        for (Yaml base : merged) {
            own = base.asMapping("<<").overlaid(own, Set.of());
        }
        return own;
    }

    private void grow(long more, int depth, SourceLocation where) {
        weight += more;
        deepest = Math.max(deepest, depth);
        if (depth > MAX_DEPTH) {
            throw where.error("values are nested more than " + MAX_DEPTH + " deep");
        }
        if (weight > MAX_WEIGHT) {
            throw where.error(
                    "the file holds too many values, counting what its aliases stand for; use 'matrix' or 'rows' for large sweeps");
        }
    }
}
