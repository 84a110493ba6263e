package dev.sortie.server.tasks;

import dev.sortie.model.Value;
import dev.sortie.model.api.Curves;
import dev.sortie.runner.logs.Metrics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns a task's reports into curves, in memory that does not grow with their number. */
final class CurveReader {
    private static final List<String> AXES = List.of("step", "iter", "epoch");
    private static final int MOST_POINTS = 1000;
    private static final int MOST_CURVES = 100;

    /** Keeps every nth point and the last, and doubles n whenever it is full. */
    private static final class Thinned {
        final String along;
        final List<double[]> points = new ArrayList<>();
        long seen;
        long every = 1;
        /** Whether the next point is the first of a later attempt. */
        boolean resumed;

        Thinned(String along) {
            this.along = along;
        }

        void add(double x, double y) {
            if (resumed) {
                points.removeIf(it -> it[0] >= x);
                resumed = false;
            } else if (seen > 0 && (seen - 1) % every != 0) {
                points.remove(points.size() - 1);
            }
            if (points.size() == MOST_POINTS) {
                List<double[]> half = IntStream.range(0, MOST_POINTS / 2)
                        .mapToObj(i -> points.get(2 * i))
                        .toList();
                points.clear();
                points.addAll(half);
                every *= 2;
            }
            points.add(new double[] {x, y});
            seen++;
        }
    }

    private final List<String> secrets;
    private final Map<String, Thinned> found = new LinkedHashMap<>();

    CurveReader(List<String> secrets) {
        this.secrets = secrets;
    }

    /** Reads one attempt's reports. One that resumes from a checkpoint replaces the points that it comes to again. */
    void read(Path metrics, @Nullable Path log) throws IOException {
        found.values().forEach(it -> it.resumed = true);
        Metrics.forEach(metrics, log, report -> {
            String along = AXES.stream()
                    .filter(it -> number(report.get(it)).isPresent())
                    .findFirst()
                    .orElse("report");
            report.forEach((name, value) -> {
                boolean wanted = !AXES.contains(name)
                        && (found.size() < MOST_CURVES || found.containsKey(name))
                        && secrets.stream().noneMatch((name + " " + value.text())::contains);
                number(wanted ? value : null).ifPresent(y -> {
                    Thinned curve = found.computeIfAbsent(name, it -> new Thinned(along));
                    if (curve.along.equals(along)) {
                        curve.add(
                                along.equals("report")
                                        ? curve.seen + 1.0
                                        : number(report.get(along)).orElseThrow(),
                                y);
                    }
                });
            });
        });
    }

    Curves curves() {
        var curves = new LinkedHashMap<String, Curves.Curve>();
        found.forEach((name, it) -> curves.put(
                name,
                new Curves.Curve(
                        it.along,
                        it.points.stream().map(point -> point[0]).toList(),
                        it.points.stream().map(point -> point[1]).toList())));
        return new Curves(curves);
    }

    private static OptionalDouble number(@Nullable Value value) {
        OptionalDouble number = value == null ? OptionalDouble.empty() : value.number();
        return Double.isFinite(number.orElse(Double.NaN)) ? number : OptionalDouble.empty();
    }
}
