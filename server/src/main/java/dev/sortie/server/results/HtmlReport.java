package dev.sortie.server.results;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.sortie.model.Hash;
import dev.sortie.model.Json;
import dev.sortie.model.Quantities;
import dev.sortie.model.TaskId;
import dev.sortie.model.Threads;
import dev.sortie.model.Value;
import dev.sortie.model.api.Curves;
import dev.sortie.model.api.RunView;
import dev.sortie.model.api.TaskQuery;
import dev.sortie.model.api.TaskView;
import dev.sortie.server.launch.Run;
import dev.sortie.server.tasks.TaskLogs;
import dev.sortie.server.tasks.TaskViews;
import dev.sortie.server.web.Assets;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One page with a run's results and plots, which needs no server and no network. */
public final class HtmlReport {
    private static final int MOST_ROWS = 5000;
    private static final int MOST_CURVES = 12;

    /** What the page's script draws from. */
    record Row(
            TaskId task,
            String step,
            Map<String, Value> params,
            Map<String, Value> metrics,
            @Nullable Curves curves) {}

    private HtmlReport() {}

    public static String of(Run run, RunView view, TaskQuery query, TaskViews tasks, TaskLogs logs) throws IOException {
        var found = new ArrayList<TaskView>();
        tasks.select(run, query.first(query.limit() == 0 ? MOST_ROWS + 1 : Math.min(query.limit(), MOST_ROWS + 1)))
                .accept(found::add);
        var body = new StringBuilder("<h1>" + text(view.name()) + "</h1><p class=\"soft\">" + view.id() + ", "
                + view.state().label() + ": " + view.counts().describe() + ". Submitted "
                + view.submittedAt()
                        .truncatedTo(ChronoUnit.MINUTES)
                        .toString()
                        .replace('T', ' ')
                        .replace(":00Z", " UTC")
                + "." + (found.size() > MOST_ROWS ? " Only the first " + MOST_ROWS + " tasks are shown." : "")
                + "</p>");
        var rows = new ArrayList<Row>();
        for (var step : found.stream()
                .limit(MOST_ROWS)
                .collect(Collectors.groupingBy(TaskView::step, LinkedHashMap::new, Collectors.toList()))
                .entrySet()) {
            body.append("<section class=\"card\"><h2>")
                    .append(step.getKey())
                    .append("</h2><div class=\"plots\" data-step=\"")
                    .append(step.getKey())
                    .append("\"></div>")
                    .append(table(step.getValue()))
                    .append("</section>");
            List<TaskId> drawn = step.getValue().stream()
                    .filter(it -> !it.metrics().isEmpty())
                    .limit(MOST_CURVES)
                    .map(TaskView::task)
                    .toList();
            List<Curves> curves = Threads.map(drawn, task -> logs.curves(run, task));
            for (TaskView task : step.getValue()) {
                int index = drawn.indexOf(task.task());
                rows.add(new Row(
                        task.task(), task.step(), task.params(), task.metrics(), index < 0 ? null : curves.get(index)));
            }
        }
        String library = Assets.get("uplot.js").text();
        String script =
                Assets.get("plots.js").text() + Assets.get("report.js").text().replaceAll("(?m)^import .*", "");
        String style = Assets.get("uplot.css").text() + Assets.get("style.css").text();
        return "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
                + "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src "
                + allowed(library) + " " + allowed(script) + "; style-src " + allowed(style) + "\">"
                + "<title>" + text(view.name()) + "</title><style>" + style + "</style></head><body><main>" + body
                + "</main>"
                + "<script id=\"rows\" type=\"application/json\">"
                + Json.write(rows).replace("<", "\\u003c") + "</script>"
                + "<script>" + library + "</script><script type=\"module\">" + script + "</script></body></html>\n";
    }

    private static String table(List<TaskView> tasks) {
        List<String> params = TaskView.names(tasks, TaskView::params);
        List<String> metrics = TaskView.names(tasks, TaskView::metrics);
        var html = new StringBuilder("<div class=\"scroll\"><table><thead>"
                + row(
                        "th",
                        Stream.of(List.of("task", "state"), params, metrics, List.of("duration"))
                                .flatMap(List::stream))
                + "</thead><tbody>");
        for (TaskView task : tasks) {
            html.append(row(
                    "td",
                    Stream.of(
                                    Stream.of(
                                            requireNonNullElse(
                                                    task.name(), task.task().toString()),
                                            task.state().label()),
                                    params.stream()
                                            .map(it -> Objects.toString(
                                                    task.params().get(it), "")),
                                    metrics.stream()
                                            .map(it -> Objects.toString(
                                                    task.metrics().get(it), "")),
                                    Stream.of(
                                            task.durationSeconds() == null
                                                    ? ""
                                                    : Quantities.formatSeconds(task.durationSeconds())))
                            .flatMap(it -> it)));
        }
        return html + "</tbody></table></div>";
    }

    private static String row(String tag, Stream<String> cells) {
        return cells.map(it -> "<" + tag + ">" + text(it) + "</" + tag + ">")
                .collect(Collectors.joining("", "<tr>", "</tr>"));
    }

    /** For between tags, never for an attribute. */
    private static String text(String plain) {
        return plain.replace("&", "&amp;").replace("<", "&lt;");
    }

    private static String allowed(String inline) {
        return "'sha256-" + Base64.getEncoder().encodeToString(Hash.digest().digest(inline.getBytes(UTF_8))) + "'";
    }
}
