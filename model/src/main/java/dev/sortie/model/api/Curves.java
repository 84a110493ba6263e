package dev.sortie.model.api;

import java.util.List;
import java.util.Map;

/** How a task's numeric metrics went, each thinned to at most a thousand points. */
public record Curves(Map<String, Curve> metrics) {
    /** {@code along} is {@code step}, {@code iter} or {@code epoch}; or {@code report}, where the reports are only counted. */
    public record Curve(String along, List<Double> x, List<Double> y) {}
}
