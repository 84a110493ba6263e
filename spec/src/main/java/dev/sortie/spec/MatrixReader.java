package dev.sortie.spec;

import dev.sortie.model.Value;
import dev.sortie.model.plan.Axis;
import dev.sortie.model.plan.PlanCheck;
import dev.sortie.model.plan.TaskGraph;
import dev.sortie.spec.yaml.Where;
import dev.sortie.spec.yaml.Yaml;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the axes of a matrix. */
final class MatrixReader {
    private static final Pattern RANGE = Pattern.compile("(-?\\d{1,15})\\.\\.(-?\\d{1,15})");

    private MatrixReader() {}

    /** {@code setting} gives the values from the command line that replace an axis, if any. */
    static List<Axis> read(Yaml.Mapping matrix, Function<String, Optional<String>> setting) {
        var axes = new ArrayList<Axis>();
        matrix.entries().forEach((name, written) -> {
            matrix.at(name).check(() -> PlanCheck.checkParamName(name));
            Yaml values = setting.apply(name)
                    .map(text -> commaSeparated(text, new Where("--set " + name, 0)))
                    .orElse(written);
            if (values.isNull() || values.asList().isEmpty()) {
                throw matrix.at(name)
                        .error("the matrix has no values for '" + name + "'; list some, or give --set " + name
                                + "=A,B");
            }
            axes.add(axis(name, values.asList()));
        });
        return axes;
    }

    static Yaml commaSeparated(String text, Where where) {
        return new Yaml.Sequence(
                Arrays.stream(text.split(",", -1))
                        .<Yaml>map(it -> new Yaml.Scalar(it, true, where))
                        .toList(),
                where);
    }

    static Axis axis(String name, List<Yaml> written) {
        var values = new ArrayList<Value>();
        for (Yaml item : written) {
            Matcher range = RANGE.matcher(
                    item instanceof Yaml.Scalar scalar && (scalar.plain() || written.size() == 1) ? scalar.text() : "");
            if (!range.matches()) {
                values.add(item.asValue());
                continue;
            }
            long first = Long.parseLong(range.group(1));
            long count = Long.parseLong(range.group(2)) - first + 1;
            boolean padded = range.group(1).matches("0\\d+");
            boolean compact = written.size() == 1 && !padded;
            int most = compact ? TaskGraph.MAX_TASKS : StepReader.MAX_ITEMS - values.size();
            if (count < 1 || count > most) {
                throw item.where()
                        .error(
                                count < 1
                                        ? "the range " + range.group() + " is empty; put the smaller number first"
                                        : "the range " + range.group() + " has " + count + " values, and the limit is "
                                                + most);
            }
            if (compact) {
                return new Axis(name, List.of(), first, (int) count);
            }
            for (long number = first; number < first + count; number++) {
                String digits = Long.toString(number);
                values.add(Value.unquoted("0"
                                .repeat(padded ? Math.max(0, range.group(1).length() - digits.length()) : 0)
                        + digits));
            }
        }
        return Axis.of(name, values);
    }
}
