package dev.sortie.store.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sortie.model.Json;
import dev.sortie.store.database.Database;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Copies any table of either database to and from JSON Lines: a line of columns, and then an array per row. */
public final class TableCopier {
    /** These describe one installation. A copy that had them would clean up the original's folders on the nodes. */
    private static final Set<String> LEFT_OUT =
            Set.of("sortie_migrations", "leadership", "settings", "sites", "machines");

    private static final int ROWS_AT_ONCE = 1000;

    /** A task's result is one value, and may list any number of outputs. */
    private static final ObjectMapper ROWS = new ObjectMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build());

    private enum Kind {
        TEXT,
        INTEGER,
        REAL,
        BOOLEAN,
        BYTES
    }

    private record Column(String name, Kind kind) {}

    private TableCopier() {}

    /** The tables that a backup holds. */
    static List<String> names(Connection connection) throws SQLException {
        var names = new ArrayList<String>();
        String schema = connection.getSchema();
        try (ResultSet found = connection.getMetaData().getTables(null, schema, "%", new String[] {"TABLE"})) {
            while (found.next()) {
                // The schema was taken as a pattern.
                if (schema == null || schema.equals(found.getString("TABLE_SCHEM"))) {
                    names.add(found.getString("TABLE_NAME"));
                }
            }
        }
        names.removeAll(LEFT_OUT);
        return names;
    }

    static boolean allEmpty(Connection connection) throws SQLException {
        for (String table : names(connection)) {
            try (Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery("SELECT 1 FROM " + Database.quote(table) + " LIMIT 1")) {
                if (rows.next()) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Returns the number of rows. */
    static long dump(Connection connection, String table, OutputStream stream) throws SQLException, IOException {
        var out = new BufferedWriter(new OutputStreamWriter(stream, UTF_8));
        long count = 0;
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(ROWS_AT_ONCE);
            try (ResultSet rows = statement.executeQuery("SELECT * FROM " + Database.quote(table))) {
                List<Column> columns = columns(rows.getMetaData());
                out.write(Json.write(columns) + "\n");
                for (; rows.next(); count++) {
                    var values = new ArrayList<@Nullable Object>();
                    for (Column column : columns) {
                        values.add(value(rows, values.size() + 1, column.kind()));
                    }
                    out.write(Json.write(values) + "\n");
                }
            }
        }
        out.flush();
        return count;
    }

    /** Replaces a table's rows with those of a dump. */
    static void load(Connection connection, String table, Path dump) throws SQLException, IOException {
        try (BufferedReader in = Files.newBufferedReader(dump);
                Statement clear = connection.createStatement()) {
            clear.execute("DELETE FROM " + Database.quote(table));
            List<Column> columns = List.of(Json.read(requireNonNull(in.readLine()), Column[].class));
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO " + Database.quote(table)
                    + columns.stream().map(it -> Database.quote(it.name())).collect(Collectors.joining(", ", " (", ")"))
                    + " VALUES (" + String.join(", ", Collections.nCopies(columns.size(), "?")) + ")")) {
                long count = 0;
                for (String line = in.readLine(); line != null; line = in.readLine()) {
                    JsonNode row = ROWS.readTree(line);
                    for (int i = 0; i < columns.size(); i++) {
                        bind(insert, i + 1, columns.get(i).kind(), row.get(i));
                    }
                    insert.addBatch();
                    if (++count % ROWS_AT_ONCE == 0) {
                        insert.executeBatch();
                    }
                }
                insert.executeBatch();
            }
        }
    }

    private static List<Column> columns(ResultSetMetaData table) throws SQLException {
        var columns = new ArrayList<Column>();
        for (int i = 1; i <= table.getColumnCount(); i++) {
            String type = table.getColumnTypeName(i).toLowerCase(Locale.ROOT);
            Kind kind = switch (type) {
                case "text" -> Kind.TEXT;
                case "bigint", "int8", "bigserial", "integer" -> Kind.INTEGER;
                case "double precision", "float8" -> Kind.REAL;
                case "boolean", "bool" -> Kind.BOOLEAN;
                case "bytea" -> Kind.BYTES;
                default ->
                    throw new SQLException("the column " + table.getColumnName(i) + " of " + table.getTableName(i)
                            + " has the type " + type + ", which a backup can't hold");
            };
            columns.add(new Column(table.getColumnName(i), kind));
        }
        return columns;
    }

    private static @Nullable Object value(ResultSet row, int index, Kind kind) throws SQLException {
        Object value = switch (kind) {
            case TEXT -> row.getString(index);
            case INTEGER -> row.getLong(index);
            case REAL -> row.getDouble(index);
            case BOOLEAN -> row.getBoolean(index);
            case BYTES -> row.getBytes(index);
        };
        return row.wasNull() ? null : value;
    }

    private static void bind(PreparedStatement insert, int index, Kind kind, JsonNode value)
            throws SQLException, IOException {
        if (value.isNull()) {
            insert.setNull(index, Types.NULL);
            return;
        }
        switch (kind) {
            case TEXT -> insert.setString(index, value.asText());
            case INTEGER -> insert.setLong(index, value.asLong());
            case REAL -> insert.setDouble(index, value.asDouble());
            case BOOLEAN -> insert.setBoolean(index, value.asBoolean());
            case BYTES -> insert.setBytes(index, value.binaryValue());
        }
    }
}
