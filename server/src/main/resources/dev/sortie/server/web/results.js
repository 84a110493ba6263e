// A step's tasks with their parameters and metrics, a page at a time.
import { html } from "./preact.js";
import { at, download, query, tasks } from "./api.js";
import { CurvesCard, MOST_LINES, ScatterCard } from "./charts.js";
import { choices, choose, useLive } from "./live.js";
import { Action, Card, Empty, Problem, Select, State, states } from "./parts.js";
import { rounded, seconds, shown } from "./words.js";

const PAGE = 100;

/** @param {{name: string}} props */
function SortHead({ name }) {
  const { sort, desc } = choices();
  return html`<th aria-sort=${sort === name ? (desc ? "descending" : "ascending") : undefined}>
    <button class="sort" onClick=${() => choose({ sort: name, desc: sort === name && !desc ? "1" : "", page: 0 })}>${name}</button>
  </th>`;
}

/** @param {{run: Api["RunView"]}} props */
export function Results({ run }) {
  const largest = run.steps.toSorted((a, b) => b.counts.total - a.counts.total)[0];
  const { step = largest.name, state, sort, desc, page = 0, pick } = choices();
  const filter = { task: step, state, sort, descending: !!desc };
  const { data: rows, error } = useLive(
    [filter, page, run.state],
    () => tasks(run.id, { ...filter, limit: PAGE, skip: +page * PAGE }),
    run.state === "running" ? 3000 : 0,
  );
  const counts = (run.steps.find((it) => it.name === step) ?? largest).counts;
  const total = state ? (new Map(states(counts)).get(state) ?? 0) : counts.total;
  /** @param {"params" | "metrics"} kind */
  const columns = (kind) => [...new Set((rows ?? []).flatMap((it) => Object.keys(it[kind])))];
  const [params, metrics] = [columns("params"), columns("metrics")];
  const running = (rows ?? []).filter((it) => it.state === "running");
  const measured = (rows ?? [])
    .filter((it) => Object.keys(it.metrics).length)
    .slice(0, 8 - Math.min(4, running.length));
  const drawn = pick
    ? (rows ?? []).filter((it) => pick.split(",").includes(it.task)).slice(0, MOST_LINES)
    : [...measured, ...running].slice(0, 8);
  /** @param {Api["TaskView"]} task */
  const toggle = (task) =>
    choose({
      pick:
        (drawn.includes(task) ? drawn.filter((it) => it !== task) : [...drawn, task].slice(-MOST_LINES))
          .map((it) => it.task)
          .join(",") || "none",
    });
  /** @type {(label: string, path: string) => unknown} */
  const save = (label, path) => html`<${Action} does=${() => download(at`/runs/${run.id}` + path)}>${label}<//>`;
  return html`<div class="tools spread">
      <${Select} label="step" value=${step} options=${run.steps.map((it) => it.name)} onChange=${(/** @type {string} */ step) => choose({ step, sort: "", desc: "", page: 0, pick: "" })} />
      <${Select} label="state" any="all" value=${state} options=${states(counts).map((it) => it[0])} onChange=${(/** @type {string} */ state) => choose({ state, page: 0 })} />
      <span />${save("CSV", "/results.csv" + query(filter))} ${save("Outputs as zip", "/results.zip")} ${save("Report", "/report.html")}
    </div>
    <${Problem} error=${error} />
    ${rows && (metrics.length > 0 || counts.running > 0) && html`<div class="columns"><${CurvesCard} run=${run} step=${step} rows=${drawn} /><${ScatterCard} run=${run} step=${step} /></div>`}
    ${
      rows &&
      html`<${Card} title="Tasks" tools=${
        total > PAGE &&
        html`
        <span class="soft">${+page * PAGE + 1}–${+page * PAGE + rows.length} of ${total.toLocaleString("en")}</span>
        <button disabled=${!+page} onClick=${() => choose({ page: +page - 1 })}>Previous</button>
        <button disabled=${(+page + 1) * PAGE >= total} onClick=${() => choose({ page: +page + 1 })}>Next</button>`
      }>
      ${
        !rows.length
          ? html`<${Empty} title="No task is in that state">Choose another state above.<//>`
          : html`<div class="scroll"><table>
          <thead><tr><th>Task</th><th>State</th>${[...params, ...metrics, "duration"].map((it) => html`<${SortHead} name=${it} />`)}<th class="wide">Node</th></tr></thead>
          <tbody>${rows.map(
            (it) => html`<tr key=${it.task}>
            <td>
              <input type="checkbox" aria-label="Draw the curves of ${it.task}" checked=${drawn.includes(it)} onChange=${() => toggle(it)} />
              <a href=${at`/runs/${run.id}/tasks/${it.task}`}>${it.name ?? it.task}</a>
            </td>
            <td><${State} of=${it.state} /></td>
            ${params.map((name) => html`<td class="value" title=${shown(it.params[name])}>${shown(it.params[name])}</td>`)}
            ${metrics.map((name) => html`<td class="value metric" title=${shown(it.metrics[name])}>${rounded(it.metrics[name])}</td>`)}
            <td class="soft">${it.duration_seconds !== undefined && seconds(it.duration_seconds)}</td>
            <td class="soft wide">${it.node}</td>
          </tr>`,
          )}</tbody>
        </table></div>`
      }
    <//>`
    }`;
}
