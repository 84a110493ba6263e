package dev.sortie.model;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Map;

/**
 * Marks a list or map of values whose spelling must survive JSON, because tasks get it in their variables. A value that
 * JSON would spell another way is written as <code>{"$spelling": "False", "json": "false"}</code>, and any other as itself.
 */
@Retention(RetentionPolicy.RUNTIME)
@JacksonAnnotationsInside
@JsonSerialize(contentUsing = KeepsSpelling.Writer.class)
@JsonDeserialize(contentUsing = KeepsSpelling.Reader.class)
public @interface KeepsSpelling {
    /** Writes one value. */
    final class Writer extends JsonSerializer<Value> {
        private static final String SPELLING = "$spelling";
        private static final String JSON = "json";
        private static final String START = "{\"" + SPELLING + "\":";

        @Override
        public void serialize(Value value, JsonGenerator out, SerializerProvider provider) throws IOException {
            String typed = value.typed();
            // A user's own mapping of that form is wrapped too, so that it is read back unchanged.
            if (typed == null || (typed.equals(value.text()) && !typed.startsWith(START))) {
                value.writeTo(out);
                return;
            }
            out.writeStartObject();
            out.writeStringField(SPELLING, value.text());
            out.writeStringField(JSON, typed);
            out.writeEndObject();
        }
    }

    /** Reads one value. */
    final class Reader extends JsonDeserializer<Value> {
        @Override
        public Value deserialize(JsonParser in, DeserializationContext context) throws IOException {
            Value value = Value.read(in);
            if (!value.json() || !value.text().startsWith(Writer.START)) {
                return value;
            }
            Map<String, Value> members = members(value.text());
            Value json = members.get(Writer.JSON);
            // The JSON is read again, since it is later written out unchecked.
            return json == null
                    ? value
                    : new Value(
                            requireNonNull(members.get(Writer.SPELLING)).text(),
                            Json.MAPPER.readValue(json.text(), Value.class).toJson());
        }

        private static Map<String, Value> members(String object) throws IOException {
            try (JsonParser in = Json.MAPPER.createParser(object)) {
                in.nextToken();
                return Value.readMembers(in);
            }
        }

        @Override
        public Value getNullValue(DeserializationContext context) {
            return Value.NULL;
        }
    }
}
