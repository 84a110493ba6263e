package dev.sortie.spec.sweep;

import dev.sortie.model.Value;
import dev.sortie.model.plan.Step;
import dev.sortie.spec.yaml.SourceLocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Reads a table as spreadsheets save it: any usual separator, with empty rows and columns, and titles above it. */
final class TableReader {
    private static final String SEPARATORS = "\t,;|";
    private static final Pattern STATED_SEPARATOR = Pattern.compile("(?i)\"?sep=(.)\"?\n");
    private static final Pattern DECIMAL_COMMA = Pattern.compile("[-+]?\\d[\\d.]*,\\d+([eE][-+]?\\d+)?");
    private static final Pattern UNIT = Pattern.compile("|-|%|\\(\\D*\\)|\\[\\D*]");
    private static final int SAMPLE = 50;

    private record Line(List<String> cells, int number) {
        long filled() {
            return cells.stream().filter(it -> !it.isEmpty()).count();
        }
    }

    private TableReader() {}

    static List<Map<String, Value>> read(String whole, String file) {
        Matcher stated = STATED_SEPARATOR.matcher(whole);
        String text = stated.lookingAt() ? whole.substring(stated.end() - 1) : whole;
        char separator = stated.lookingAt() ? stated.group(1).charAt(0) : separator(text);
        List<Line> lines;
        try {
            lines = lines(text, separator, Step.MAX_ITEMS + SAMPLE);
        } catch (IOException | UncheckedIOException e) {
            Matcher line = Pattern.compile("line:? (\\d+)").matcher(String.valueOf(e.getMessage()));
            throw new SourceLocation(file, line.find() ? Integer.parseInt(line.group(1)) : 0)
                    .error(
                            "a quote is left open or stands inside a value; put the value in quotes and double those inside it");
        }
        int first = heading(lines);
        if (first == lines.size()) {
            return List.of();
        }
        Line heading = lines.get(first);
        List<String> names = names(heading, new SourceLocation(file, heading.number()));
        var rows = new ArrayList<Map<String, Value>>();
        for (Line line : lines.subList(first + 1, lines.size())) {
            var where = new SourceLocation(file, line.number());
            if (!line.cells().equals(heading.cells())) {
                RowsReader.add(rows, row(names, line.cells(), separator, where), where);
            }
        }
        checkEnds(lines.subList(first + 1, lines.size()), file);
        return rows;
    }

    /** A spreadsheet's row of units, or of totals, would otherwise run as a task. */
    private static void checkEnds(List<Line> body, String file) {
        if (body.size() < 2) {
            return;
        }
        Line top = body.get(0);
        Line bottom = body.get(body.size() - 1);
        Predicate<Line> units =
                line -> line.cells().stream().allMatch(it -> UNIT.matcher(it).matches());
        if (units.test(top) && !units.test(bottom)) {
            throw new SourceLocation(file, top.number())
                    .error(
                            "this looks like a row of units rather than a task; remove it, or move it down if it is a task");
        }
        if (bottom.cells().get(0).matches("(?i)(grand )?totals?:?")) {
            throw new SourceLocation(file, bottom.number())
                    .error(
                            "this looks like a row of totals rather than a task; remove it, or move it up if it is a task");
        }
    }

    /** Titles and notes above a table of several columns fill one cell, or are comments. */
    private static int heading(List<Line> lines) {
        long widest = lines.stream()
                .limit(SAMPLE)
                .filter(it -> !it.cells().get(0).startsWith("#"))
                .mapToLong(Line::filled)
                .max()
                .orElse(0);
        int first = 0;
        while (first < lines.size()
                && (lines.get(first).cells().get(0).startsWith("#")
                        || (widest > 1 && lines.get(first).filled() == 1))) {
            first++;
        }
        return first;
    }

    private static List<String> names(Line heading, SourceLocation where) {
        var names = new ArrayList<String>();
        for (String cell : heading.cells()) {
            if (Value.unquoted(cell).number().isPresent()) {
                throw where.error("the first row must name the columns, but it holds the number " + cell
                        + "; add a row of names above it");
            }
            String name = cell.isEmpty() ? "" : RowsReader.name(cell, where);
            if (!name.isEmpty() && names.contains(name)) {
                throw where.error("two columns are named '" + name + "'; rename one");
            }
            names.add(name);
        }
        return names;
    }

    private static Map<String, Value> row(
            List<String> names, List<String> cells, char separator, SourceLocation where) {
        var row = new LinkedHashMap<String, Value>();
        for (int i = 0; i < Math.max(names.size(), cells.size()); i++) {
            String name = i < names.size() ? names.get(i) : "";
            String cell = i < cells.size() ? cells.get(i) : "";
            if (name.isEmpty() && !cell.isEmpty()) {
                throw where.error("'" + cell + "' is in column " + (i + 1)
                        + ", which has no name; name the column, or put a value that holds the separator in quotes");
            }
            if (!name.isEmpty() && i >= cells.size()) {
                throw where.error("this row ends before the column '" + name
                        + "'; fill it in, or remove the row if it is a note");
            }
            if (separator == ';' && DECIMAL_COMMA.matcher(cell).matches()) {
                throw where.error(
                        "'" + cell
                                + "' could be a number with a decimal comma, which tasks would get as typed; write it with a point, or use JSON Lines if it is text");
            }
            if (!name.isEmpty()) {
                row.put(name, Value.unquoted(cell));
            }
        }
        return row;
    }

    /** The separator under which the most rows have as many cells as the heading, given that it splits the heading. */
    private static char separator(String text) {
        char best = ',';
        long bestScore = 0;
        for (int i = 0; i < SEPARATORS.length(); i++) {
            try {
                List<Line> lines = lines(text, SEPARATORS.charAt(i), SAMPLE);
                int first = heading(lines);
                int width = first < lines.size() ? lines.get(first).cells().size() : 0;
                boolean named = width > 1
                        && lines.get(first).cells().stream().allMatch(it -> it.matches("|[^\\d\t,;|][^\t,;|]*"));
                long score = width < 2
                        ? 0
                        : lines.stream()
                                        .filter(it -> it.cells().size() == width)
                                        .count()
                                + (named ? SAMPLE : 0);
                if (score > bestScore) {
                    best = SEPARATORS.charAt(i);
                    bestScore = score;
                }
            } catch (IOException | UncheckedIOException ignored) {
                // Quotes that make no sense under this separator rule it out.
            }
        }
        return best;
    }

    private static List<Line> lines(String text, char separator, int most) throws IOException {
        CSVFormat format = CSVFormat.DEFAULT
                .builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(true)
                .setIgnoreEmptyLines(false)
                .get();
        var lines = new ArrayList<Line>();
        try (CSVParser parser = CSVParser.parse(text, format)) {
            int number = 1;
            for (Iterator<CSVRecord> records = parser.iterator(); lines.size() < most && records.hasNext(); ) {
                var line = new Line(records.next().toList(), number);
                number = (int) parser.getCurrentLineNumber() + 1;
                if (line.filled() > 0) {
                    lines.add(line);
                }
            }
        }
        return lines;
    }
}
