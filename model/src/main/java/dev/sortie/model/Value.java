package dev.sortie.model;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/**
 * A parameter or metric, spelt as it was typed.
 *
 * @param json whether the text is itself JSON (a number, boolean, list or mapping) rather than a string
 */
public record Value(String text, boolean json) {
    public static final Value NULL = new Value("null", true);
    private static final Pattern NUMBER =
            Pattern.compile("-?(0|[1-9][0-9]{0,300})(\\.[0-9]{1,300})?([eE][-+]?[0-9]{1,9})?");

    public static Value string(String text) {
        return new Value(text, false);
    }

    public static Value of(long number) {
        return new Value(Long.toString(number), true);
    }

    /** Text typed without quotes: a number if it is a valid JSON number, a boolean only if true or false. */
    public static Value unquoted(String text) {
        return new Value(
                text,
                text.equals("true")
                        || text.equals("false")
                        || NUMBER.matcher(text).matches());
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
        return json ? text : "\"" + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + "\"";
    }

    /** The number that the text spells, quoted or not. */
    public OptionalDouble number() {
        return NUMBER.matcher(text).matches() ? OptionalDouble.of(Double.parseDouble(text)) : OptionalDouble.empty();
    }

    void writeTo(JsonGenerator out) throws IOException {
        if (json) {
            out.writeRawValue(text);
        } else {
            out.writeString(text);
        }
    }

    @Override
    public String toString() {
        return text;
    }

    /** Numbers, then text (which includes NaN), then null, whichever way the first two are sorted among themselves. */
    public static Comparator<Value> order(boolean descending) {
        Comparator<Value> ascending = Comparator.comparingDouble(
                        (Value it) -> it.number().orElse(0))
                .thenComparing(it -> it.number().isPresent() ? "" : it.text());
        return Comparator.comparingInt(
                        (Value it) -> it.equals(NULL) ? 2 : it.number().isPresent() ? 0 : 1)
                .thenComparing(descending ? ascending.reversed() : ascending);
    }
}
