// The steps of a run, each to the right of those that it needs.
import { html } from "./preact.js";
import { at } from "./api.js";
import { Bar, done } from "./parts.js";

const [WIDTH, HEIGHT, ACROSS, DOWN] = [168, 50, 220, 64];

/** @param {{run: Api["RunView"]}} props */
export function Graph({ run }) {
  /** @type {Map<string, {x: number, y: number}>} */
  const places = new Map();
  /** @type {number[]} */
  const filled = [];
  for (const step of run.steps) {
    const column = Math.max(-1, ...step.after.map((it) => (places.get(it)?.x ?? -ACROSS) / ACROSS)) + 1;
    filled[column] = (filled[column] ?? 0) + 1;
    places.set(step.name, { x: column * ACROSS, y: (filled[column] - 1) * DOWN });
  }
  const size = { width: (filled.length - 1) * ACROSS + WIDTH, height: (Math.max(...filled) - 1) * DOWN + HEIGHT + 18 };
  /** An edge that passes a column dips below that column's step. @param {string} from @param {string} to */
  function edge(from, to) {
    const [a, b] = [places.get(from), places.get(to)];
    if (!a || !b) return null;
    const [x, y, gap] = [a.x + WIDTH, a.y + HEIGHT / 2, ACROSS - WIDTH];
    /** @type {(x: number, from: number, to: number) => string} */
    const bend = (x, from, to) => `C${x + gap / 2} ${from} ${x + gap / 2} ${to} ${x + gap} ${to}`;
    const lane = b.y + (HEIGHT + DOWN) / 2;
    const middle =
      b.x - x > gap
        ? `${bend(x, y, lane)}H${b.x - gap}${bend(b.x - gap, lane, b.y + HEIGHT / 2)}`
        : bend(x, y, b.y + HEIGHT / 2);
    return html`<path d="M${x} ${y}${middle}m-6 -4l6 4l-6 4" />`;
  }
  return html`<div class="scroll"><div class="graph" style=${size}>
    <svg aria-hidden="true" ...${size}>${run.steps.map((step) => step.after.map((it) => edge(it, step.name)))}</svg>
    ${run.steps.map(
      ({ name, counts, after }) => html`<a key=${name} href=${at`/runs/${run.id}/results?step=${name}`}
        title=${after.length ? `${name}, after ${after.join(", ")}` : name}
        style=${{ left: places.get(name)?.x, top: places.get(name)?.y, width: WIDTH, height: HEIGHT }}>
      <span><strong>${name}</strong><small>${done(counts)}</small></span><${Bar} counts=${counts} />
    </a>`,
    )}
  </div></div>`;
}
