// Adds the plots to a report, from the rows that it carries.
import { curves, numeric, scatter, varying } from "./plots.js";

/** @type {{task: string, step: string, params: Record<string, unknown>, metrics: Record<string, unknown>, curves?: Api["Curves"]}[]} */
const all = JSON.parse(document.getElementById("rows")?.textContent ?? "[]");

for (const place of document.querySelectorAll(".plots")) {
  const rows = all.filter((it) => it.step === place.getAttribute("data-step"));
  /** @type {((into: HTMLElement) => unknown)[]} */
  const plots = [];
  for (const name of numeric(rows.map((it) => it.metrics)).slice(0, 6)) {
    const lines = rows.flatMap((it) =>
      it.curves?.metrics[name] ? [{ label: it.task, ...it.curves.metrics[name] }] : [],
    );
    if (lines.some((it) => it.x.length > 1)) plots.push((into) => curves(into, { along: lines[0].along, name, lines }));
    for (const along of varying(rows.map((it) => it.params)).slice(0, 3)) {
      plots.push((into) =>
        scatter(into, {
          along,
          name,
          dots: rows.map((it) => ({ label: it.task, x: it.params[along], y: it.metrics[name] })),
        }),
      );
    }
  }
  // The grid has its final columns only once all boxes are in it.
  plots.map(() => place.appendChild(document.createElement("div"))).forEach((box, i) => plots[i](box));
}
