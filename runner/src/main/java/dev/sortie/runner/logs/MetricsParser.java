package dev.sortie.runner.logs;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Value;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Parses one report of a task. JSON is only one of the things that programs write, so this also takes what Python prints
 * for a dictionary, with NumPy's and PyTorch's scalars in it, and what a shell makes of JSON, where quotes may be missing.
 */
final class MetricsParser {
    private static final int MAX_DEPTH = 50;

    /** A report may start with a Unix time and a comma, as in {@code 1709285400.25, {...}}. A comma alone is left from the report before. */
    private static final Pattern PREFIX = Pattern.compile("[\\s\\uFEFF]*+(?:\\d[\\d.]*+)?,?");

    private static final Pattern PAIR = Pattern.compile("([\\w./@-]++)=([^\\s,]++)[\\s,]*+");
    private static final Pattern KEYWORD_ARGUMENT = Pattern.compile("\\w++=");
    private static final Pattern TENSORFLOW = Pattern.compile("(?s)<tf\\..*, numpy=(.*)>");
    private static final Pattern NOT_FINITE = Pattern.compile("(?i)([-+]?)(?:(nan)|inf(?:inity)?)");
    private static final Pattern FORTRAN = Pattern.compile("[-+]?\\d*+\\.\\d*+[dD][-+]\\d++");
    private static final Pattern LEADING_ZEROS = Pattern.compile("^([-+]?)0+(?=\\d[\\d.]*+(?:[eE][-+]?\\d++)?$)");

    private static final BitSet WORD_ENDS = setOf(" \t\n,()[]{}\"'");
    private static final BitSet NAME_ENDS = setOf("\n:,{}\"'");

    /** A value. Only a dictionary has members, and only a list has items. */
    private record Node(
            Value value,
            @Nullable Map<String, Value> members,
            @Nullable List<Node> items) {
        Node(Value value) {
            this(value, null, null);
        }
    }

    private final String text;
    private int at;

    private MetricsParser(String text) {
        this.text = text;
    }

    /** The dictionary in a text, or those of a list. A line of {@code name=number} pairs counts as one too. */
    static List<Map<String, Value>> reports(String text) throws ParseException {
        var parser = new MetricsParser(text);
        // The usual report needs neither the patterns below nor its own text as a value.
        if (parser.take('{')) {
            Map<String, Value> members = parser.members(0);
            if (parser.peek() != 0) {
                throw parser.error();
            }
            return List.of(members);
        }
        if (parser.match(PAIR).isPresent()) {
            return List.of(new MetricsParser(text).pairs());
        }
        parser.match(PREFIX);
        Node whole = parser.value(0);
        List<Node> all = whole.items() != null ? whole.items() : List.of(whole);
        if (parser.peek() != 0 || all.stream().anyMatch(it -> it.members() == null)) {
            throw parser.error();
        }
        return all.stream().map(it -> requireNonNull(it.members())).toList();
    }

    /** A word without quotes, in JSON's spelling. JSON has no NaN or Infinity, so those are text. */
    static Value word(String word) {
        Value value = Value.unquoted(word);
        if (!value.json()) {
            Matcher notFinite = NOT_FINITE.matcher(word);
            if (notFinite.matches()) {
                return Value.string(
                        notFinite.group(2) != null ? "NaN" : notFinite.group(1).replace("+", "") + "Infinity");
            }
            value = Value.unquoted(
                    switch (word) {
                        case "None" -> "null";
                        case "np.True_" -> "true";
                        case "np.False_" -> "false";
                        default ->
                            LEADING_ZEROS
                                    .matcher(FORTRAN.matcher(word).matches() ? word.replaceAll("[dD]", "e") : word)
                                    .replaceFirst("$1");
                    });
        }
        return value.json() ? new Value(value.toJson(), true) : Value.string(word);
    }

    private Map<String, Value> pairs() throws ParseException {
        var pairs = new LinkedHashMap<String, Value>();
        while (at < text.length()) {
            Matcher pair = match(PAIR).orElseThrow(this::error);
            Value value = word(pair.group(2));
            if (!value.json() && !NOT_FINITE.matcher(value.text()).matches()) {
                throw error();
            }
            pairs.put(pair.group(1), value);
        }
        return pairs;
    }

    private Node value(int depth) throws ParseException {
        if (depth > MAX_DEPTH) {
            throw error();
        }
        char first = peek();
        int start = at;
        if (first == '"' || first == '\'') {
            return new Node(Value.string(string()));
        }
        if (take('{')) {
            return of(members(depth));
        }
        if (take('[') || take('(')) {
            List<Node> items = items(first == '[' ? ']' : ')', depth);
            String json = items.stream().map(it -> it.value().toJson()).collect(Collectors.joining(",", "[", "]"));
            return new Node(new Value(json, true), null, items);
        }
        if (first == '<') {
            at = text.indexOf('>', at) + 1;
            if (at == 0) {
                throw error();
            }
            Matcher tensor = TENSORFLOW.matcher(text.substring(start, at));
            return tensor.matches()
                    ? new MetricsParser(tensor.group(1)).value(depth + 1)
                    : new Node(Value.string(text.substring(start, at)));
        }
        String word = until(WORD_ENDS);
        return text.startsWith("(", at) && take('(') ? call(word, start, depth) : new Node(word(word));
    }

    private Map<String, Value> members(int depth) throws ParseException {
        var members = new LinkedHashMap<String, Value>();
        while (!take('}')) {
            String name = peek() == '"' || peek() == '\''
                    ? string()
                    : until(NAME_ENDS).strip();
            if (!take(':')) {
                throw error();
            }
            members.put(name, value(depth + 1).value());
            if (!take(',') && peek() != '}') {
                throw error();
            }
        }
        return members;
    }

    /** NumPy prints no commas. Arguments such as dtype=float32 are left out. */
    private List<Node> items(char closer, int depth) throws ParseException {
        var items = new ArrayList<Node>();
        while (!take(closer)) {
            boolean named = closer == ')' && match(KEYWORD_ARGUMENT).isPresent();
            Node item = value(depth + 1);
            if (!named) {
                items.add(item);
            }
            take(',');
        }
        return items;
    }

    /** A type's name around one value stands for that value. Anything else, such as Fraction(1, 3), is kept as text. */
    private Node call(String name, int start, int depth) throws ParseException {
        List<Node> arguments = items(')', depth);
        if (arguments.size() != (name.equals("defaultdict") ? 2 : 1)) {
            return new Node(Value.string(text.substring(start, at)));
        }
        Node last = arguments.get(arguments.size() - 1);
        if (name.equals("OrderedDict") && last.items() != null) {
            var members = new LinkedHashMap<String, Value>();
            for (Node pair : last.items()) {
                if (pair.items() == null || pair.items().size() != 2) {
                    throw error();
                }
                members.put(
                        pair.items().get(0).value().text(), pair.items().get(1).value());
            }
            return of(members);
        }
        while (name.matches("(?i)(.*\\.)?(tensor|array)")
                && last.items() != null
                && last.items().size() == 1) {
            last = last.items().get(0);
        }
        return name.equals("Decimal") ? new Node(word(last.value().text())) : last;
    }

    private static Node of(Map<String, Value> members) {
        return new Node(new Value(Value.toJson(members), true), members, null);
    }

    /** A string with JSON's or Python's escapes. */
    private String string() throws ParseException {
        char quote = text.charAt(at++);
        int end = at;
        while (end < text.length() && text.charAt(end) != quote && text.charAt(end) != '\\') {
            end++;
        }
        String plain = text.substring(at, end);
        at = end;
        if (at < text.length() && text.charAt(at) == quote) {
            at++;
            return plain;
        }
        var string = new StringBuilder(plain);
        for (char next = next(); next != quote; next = next()) {
            if (next != '\\') {
                string.append(next);
                continue;
            }
            char escape = next();
            int digits = escape == 'x' ? 2 : escape == 'u' ? 4 : escape == 'U' ? 8 : 0;
            int control = "bfnrt".indexOf(escape);
            if (digits > 0) {
                string.appendCodePoint(codePoint(digits));
            } else {
                string.append(control >= 0 ? "\b\f\n\r\t".charAt(control) : escape);
            }
        }
        return string.toString();
    }

    private int codePoint(int digits) throws ParseException {
        long codePoint = 0;
        for (int i = 0; i < digits; i++) {
            int digit = Character.digit(next(), 16);
            codePoint = codePoint * 16 + digit;
            if (digit < 0 || codePoint > Character.MAX_CODE_POINT) {
                throw error();
            }
        }
        return (int) codePoint;
    }

    /** At least one character, up to one of these. */
    private String until(BitSet ends) throws ParseException {
        int start = at;
        while (at < text.length() && !ends.get(text.charAt(at))) {
            at++;
        }
        if (at == start) {
            throw error();
        }
        return text.substring(start, at);
    }

    private static BitSet setOf(String characters) {
        var set = new BitSet();
        characters.chars().forEach(set::set);
        return set;
    }

    private Optional<Matcher> match(Pattern pattern) {
        peek();
        Matcher match = pattern.matcher(text).region(at, text.length());
        if (!match.lookingAt()) {
            return Optional.empty();
        }
        at = match.end();
        return Optional.of(match);
    }

    private boolean take(char expected) {
        boolean found = peek() == expected;
        at += found ? 1 : 0;
        return found;
    }

    /** Skips white space, and returns the next character, or 0 at the end. */
    private char peek() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        return at < text.length() ? text.charAt(at) : 0;
    }

    private char next() throws ParseException {
        if (at == text.length()) {
            throw error();
        }
        return text.charAt(at++);
    }

    private ParseException error() {
        return new ParseException("not a report", at);
    }
}
