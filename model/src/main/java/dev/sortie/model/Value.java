package dev.sortie.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A parameter or metric.
 *
 * @param text how it was spelt, which is what a task's variable holds
 * @param typed the JSON of a number, boolean, null, list or mapping, such as {@code false} for {@code False}; null for a
 *     string
 */
public record Value(String text, @Nullable String typed) {
    public static final Value NULL = new Value("null", true);
    private static final int MOST_DIGITS = 300;
    private static final int MOST_EXPONENT_DIGITS = 9;
    private static final Pattern KEYWORD = Pattern.compile("(?i)true|false|null");
    private static final Pattern INFINITE = Pattern.compile("(?i)[-+]?inf(inity)?");

    /** YAML, Python and bc also write +1, 1. and .5, which JSON does not allow. */
    private static final Pattern LOOSE_NUMBER =
            Pattern.compile("(?:(-)|\\+)?(?=\\.?[0-9])([0-9]*+)(\\.[0-9]*+)?([eE][-+]?[0-9]++)?");

    /** {@code json} says whether the text is itself JSON rather than a string. */
    public Value(String text, boolean json) {
        this(text, json ? text : null);
    }

    public static Value string(String text) {
        return new Value(text, false);
    }

    public static Value of(long number) {
        return new Value(Long.toString(number), true);
    }

    /** Text typed without quotes. It is a number, true, false or null in any letter case, or else a string, as 08 and NO are. */
    public static Value unquoted(String text) {
        if (isNumber(text)) {
            return new Value(text, true);
        }
        if (KEYWORD.matcher(text).matches()) {
            return new Value(text, text.toLowerCase(Locale.ROOT));
        }
        Matcher loose = LOOSE_NUMBER.matcher(text);
        if (!loose.matches()) {
            return string(text);
        }
        String number = requireNonNullElse(loose.group(1), "")
                + (loose.group(2).isEmpty() ? "0" : loose.group(2))
                + (".".equals(loose.group(3)) ? ".0" : requireNonNullElse(loose.group(3), ""))
                + requireNonNullElse(loose.group(4), "");
        return isNumber(number) ? new Value(text, number) : string(text);
    }

    /** Whether it is anything but a string. */
    public boolean json() {
        return typed != null;
    }

    /** Reads the value at the parser's current token, keeping the spelling of numbers. */
    public static Value read(JsonParser in) throws IOException {
        if (in.currentToken() == JsonToken.VALUE_STRING) {
            return string(in.getText());
        }
        if (in.currentToken().isScalarValue()) {
            return in.currentToken() == JsonToken.VALUE_NULL ? NULL : unquoted(in.getText());
        }
        boolean object = in.currentToken() == JsonToken.START_OBJECT;
        var members = object ? new StringJoiner(",", "{", "}") : new StringJoiner(",", "[", "]");
        while (!in.nextToken().isStructEnd()) {
            String key = "";
            if (object) {
                key = string(in.currentName()).toJson() + ":";
                in.nextToken();
            }
            members.add(key + read(in).toJson());
        }
        return new Value(members.toString(), true);
    }

    /** Reads the members of the object that starts at the parser's current token. */
    public static Map<String, Value> readMembers(JsonParser in) throws IOException {
        var members = new LinkedHashMap<String, Value>();
        while (in.nextToken() == JsonToken.FIELD_NAME) {
            String name = in.currentName();
            in.nextToken();
            members.put(name, read(in));
        }
        return members;
    }

    public static String toJson(Map<String, Value> members) {
        var text = new StringJoiner(",", "{", "}");
        members.forEach((name, value) -> text.add(string(name).toJson() + ":" + value.toJson()));
        return text.toString();
    }

    public String toJson() {
        return typed != null
                ? typed
                : "\"" + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + "\"";
    }

    /** The number that the text spells, quoted or not. */
    public OptionalDouble number() {
        String number = requireNonNullElse(typed, text);
        return spellsNumber() ? OptionalDouble.of(Double.parseDouble(number)) : OptionalDouble.empty();
    }

    /** Whether {@link #number} is there and finite. That takes no conversion unless the text has a positive exponent. */
    public boolean spellsFiniteNumber() {
        String number = requireNonNullElse(typed, text);
        int exponent = Math.max(number.indexOf('e'), number.indexOf('E'));
        boolean small = number.length() <= MOST_DIGITS && (exponent < 0 || number.startsWith("-", exponent + 1));
        return spellsNumber() && (small || Double.isFinite(Double.parseDouble(number)));
    }

    /** Of all JSON, only a number starts with a digit or a minus sign. */
    private boolean spellsNumber() {
        return typed == null ? isNumber(text) : typed.startsWith("-") || (!typed.isEmpty() && isDigit(typed.charAt(0)));
    }

    private static boolean isDigit(char character) {
        return character >= '0' && character <= '9';
    }

    /** Whether it is a number in JSON's spelling. A regular expression would be most of the time that reading metrics takes. */
    private static boolean isNumber(String text) {
        int start = text.startsWith("-") ? 1 : 0;
        int at = text.startsWith("0", start) ? start + 1 : afterDigits(text, start, MOST_DIGITS + 1);
        if (text.startsWith(".", at)) {
            at = afterDigits(text, at + 1, MOST_DIGITS);
        }
        if (at < text.length() && at > 0 && (text.charAt(at) == 'e' || text.charAt(at) == 'E')) {
            boolean signed = text.startsWith("-", at + 1) || text.startsWith("+", at + 1);
            at = afterDigits(text, at + (signed ? 2 : 1), MOST_EXPONENT_DIGITS);
        }
        return at == text.length();
    }

    /** Where a run of 1 to {@code most} digits ends, or else -1. */
    private static int afterDigits(String text, int from, int most) {
        int at = from;
        while (at < text.length() && isDigit(text.charAt(at))) {
            at++;
        }
        return at > from && at - from <= most ? at : -1;
    }

    void writeTo(JsonGenerator out) throws IOException {
        if (typed != null) {
            out.writeRawValue(typed);
        } else {
            out.writeString(text);
        }
    }

    @Override
    public String toString() {
        return text;
    }

    /** Numbers and infinities, then text (which includes NaN), then null, whichever way the first two are sorted among themselves. */
    public static Comparator<Value> order(boolean descending) {
        Comparator<Value> ascending = Comparator.comparingDouble(
                        (Value it) -> it.magnitude().orElse(0))
                .thenComparing(it -> it.magnitude().isPresent() ? "" : it.text());
        return Comparator.comparingInt((Value it) ->
                        NULL.text().equals(it.typed()) ? 2 : it.magnitude().isPresent() ? 0 : 1)
                .thenComparing(descending ? ascending.reversed() : ascending);
    }

    private OptionalDouble magnitude() {
        return typed == null && INFINITE.matcher(text).matches()
                ? OptionalDouble.of(text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY)
                : number();
    }
}
