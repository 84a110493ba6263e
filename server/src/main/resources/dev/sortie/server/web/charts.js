// The plots of the results and task pages.
import { html, useEffect, useRef, useState } from "./preact.js";
import { at, get, tasks } from "./api.js";
import { choices, choose, useLive } from "./live.js";
import { Card, Empty, Problem, Select } from "./parts.js";
import { curves, numeric, scatter, varying } from "./plots.js";
import { shown } from "./words.js";

export const MOST_LINES = 12;
const MOST_DOTS = 5000;

/** It holds still while the pointer is on it. @template T @param {{draw: (into: HTMLElement, what: T) => () => void, what: T & {name: string, along: string}}} props */
export function Plot({ draw, what }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const [held, setHeld] = useState("");
  const now = JSON.stringify(what);
  useEffect(() => (box.current ? draw(box.current, what) : undefined), [held || now]);
  return html`<div class="plot" role="img" aria-label="${what.name} against ${what.along}" ref=${box} onMouseEnter=${() => setHeld(now)} onMouseLeave=${() => setHeld("")} />`;
}

/** @param {string} name */
const chooser = (name) => (/** @type {string} */ value) => choose({ [name]: value });

/** @param {{run: Api["RunView"], step: string, rows: Api["TaskView"][]}} props `rows` are those that are picked */
export function CurvesCard({ run, step, rows }) {
  const { metric, with: other } = choices();
  /** @type {Live<Api["RunSummary"][]>} */
  const { data: runs = [] } = useLive("runs", () => get("/runs?limit=50"), 0);
  const { data = [], error } = useLive(
    [rows.map((it) => it.task + it.state), other],
    async () => {
      const theirs = other
        ? await tasks(other, {
            task: step,
            sort: choices().sort,
            descending: choices().desc && true,
            limit: MOST_LINES / 2,
          })
        : [];
      const differing = varying([...rows, ...theirs].map((it) => it.params)).slice(0, 2);
      /** @type {(id: string, task: Api["TaskView"]) => Promise<{label: string} & Api["Curves"]>} */
      const read = async (id, task) => ({
        label: [id !== run.id && id, task.task, ...differing.map((it) => it + "=" + shown(task.params[it]))]
          .filter(Boolean)
          .join(" "),
        ...(await get(at`/runs/${id}/tasks/${task.task}/curves`)),
      });
      return Promise.all([...rows.map((it) => read(run.id, it)), ...theirs.map((it) => read(other ?? "", it))]);
    },
    rows.some((it) => it.state === "running") || other ? 3000 : 0,
  );
  const names = [
    ...new Set(data.flatMap((it) => Object.keys(it.metrics).filter((name) => it.metrics[name].x.length > 1))),
  ];
  const name = metric && names.includes(metric) ? metric : names[0];
  const lines = data.flatMap((it) =>
    Object.hasOwn(it.metrics, name) ? [{ label: it.label, ...it.metrics[name] }] : [],
  );
  return html`<${Card} title="Curves" tools=${html`
      ${name && html`<${Select} label="metric" value=${name} options=${names} onChange=${chooser("metric")} />`}
      <${Select} label="compare with" any="no other run" value=${other} options=${runs.filter((it) => it.id !== run.id && it.kind === "run").map((it) => it.id)} onChange=${chooser("with")} />`}>
    <${Problem} error=${error} />
    ${
      name
        ? html`<${Plot} draw=${curves} what=${{ along: lines[0].along, name, lines }} />`
        : html`<${Empty} title="No curves">A task draws one by appending lines such as <code>{"step": 3, "loss": 0.4}</code> to <code>$SORTIE_METRICS</code>.<//>`
    }
  <//>`;
}

/** @param {{run: Api["RunView"], step: string}} props */
export function ScatterCard({ run, step }) {
  const { x, y } = choices();
  const { data = [] } = useLive(
    [step, run.state],
    () => tasks(run.id, { task: step, with_metrics: true, limit: MOST_DOTS }),
    run.state === "running" ? 5000 : 0,
  );
  const [params, metrics] = [varying(data.map((it) => it.params)), numeric(data.map((it) => it.metrics))];
  const [along, name] = [x && params.includes(x) ? x : params[0], y && metrics.includes(y) ? y : metrics[0]];
  return html`<${Card} title=${data.length < MOST_DOTS ? "Metric by parameter" : `Metric by parameter, for the first ${MOST_DOTS} tasks`} tools=${
    along &&
    name &&
    html`
      <${Select} label="metric" value=${name} options=${metrics} onChange=${chooser("y")} />
      <${Select} label="by" value=${along} options=${params} onChange=${chooser("x")} />`
  }>
    ${
      along && name
        ? html`<${Plot} draw=${scatter} what=${{ along, name, dots: data.map((it) => ({ label: it.task, x: it.params[along], y: it.metrics[name] })) }} />`
        : html`<${Empty} title="Nothing to compare yet">This needs two tasks of a sweep that have ended with a metric.<//>`
    }
  <//>`;
}
