// What ran when, node by node.
import { html } from "./preact.js";
import { at, get } from "./api.js";
import { useLive } from "./live.js";
import { Card, Empty } from "./parts.js";
import { seconds } from "./words.js";

/** @param {Api["Timeline.Span"]} span */
const from = (span) => Date.parse(span.started_at);
/** @param {Api["Timeline.Span"]} span */
const to = (span) => (span.ended_at ? Date.parse(span.ended_at) : undefined);

/** Puts each span in the first lane that is free by then. @param {Api["Timeline.Span"][]} spans */
function lanes(spans) {
  /** @type {number[]} */
  const freeAt = [];
  const placed = spans
    .map((it) => ({ ...it, from: from(it), to: to(it) }))
    .toSorted((a, b) => a.from - b.from)
    .map((span) => {
      const found = freeAt.findIndex((it) => it <= span.from);
      const lane = found < 0 ? freeAt.length : found;
      freeAt[lane] = span.to ?? Infinity;
      return { ...span, lane };
    });
  return { placed, count: freeAt.length };
}

/** @param {{run: Api["RunView"]}} props */
export function Timeline({ run }) {
  /** @type {Live<Api["Timeline"]>} */
  const { data } = useLive(
    run.state,
    () => get(at`/runs/${run.id}/timeline`),
    run.state === "running" ? (run.counts.total > 1000 ? 15_000 : 4000) : 0,
  );
  if (!data) return null;
  const start = Math.min(...data.spans.map(from));
  const length = Math.max(1, Math.max(...data.spans.map((it) => to(it) ?? Date.now())) - start);
  /** @param {number} millis */
  const part = (millis) => (100 * millis) / length + "%";
  /** @param {string} node */
  function row(node) {
    const { placed, count } = lanes(data?.spans.filter((it) => it.node === node) ?? []);
    const high = Math.max(2, Math.min(14, 140 / count));
    return html`<span title=${node}>${node}</span>
      <div style=${{ height: count * high }}>
        ${placed.map(
          (it) => html`<a class=${it.state} tabindex="-1" href=${at`/runs/${run.id}/tasks/${it.task}`}
          title="${it.task}: ${it.state}, ${seconds(((it.to ?? Date.now()) - it.from) / 1000)}"
          style=${{ left: part(it.from - start), width: part((it.to ?? start + length) - it.from), top: it.lane * high, height: high - (high > 4 ? 2 : 0) }} />`,
        )}
      </div>`;
  }
  return html`<${Card} title="Timeline" tools=${data.sampled && html`<span class="soft">A sample of the tasks</span>`}>
    ${
      data.spans.length
        ? html`<div class="timeline">
          ${[...new Set(data.spans.map((it) => it.node))].sort().map(row)}
          <span /><footer>${[0, 1, 2, 3, 4].map((it) => html`<span>${seconds((length * it) / 4000)}</span>`)}</footer>
        </div>`
        : html`<${Empty} title="Nothing has run">${run.counts.cached ? "Its results came from the cache." : "Tasks appear here as they start."}<//>`
    }
  <//>`;
}
