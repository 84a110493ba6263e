// Draws curves and scatter plots with uPlot. The report that needs no server has this file too, so it imports nothing.

/** @typedef {{label: string, x: number[], y: number[]}} Line */
/** @typedef {{label: string, x: unknown, y: unknown}} Dot */

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name);
/** @param {number} index */
const lineColour = (index) => colour("line-" + (index % 8));
/** @param {number | null} value */
const short = (value) =>
  value === null
    ? ""
    : value && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e7)
      ? (+value.toPrecision(3)).toExponential()
      : String(+value.toPrecision(5));
/** @param {unknown} value */
export const isNumber = (value) =>
  (typeof value === "number" || (typeof value === "string" && value.trim() !== "")) && Number.isFinite(+value);

/** The names that have a number in some row. @param {Record<string, unknown>[]} rows */
export const numeric = (rows) =>
  [...new Set(rows.flatMap((row) => Object.keys(row).filter((name) => isNumber(row[name]))))].filter(
    (it) => !["step", "iter", "epoch"].includes(it),
  );

/** The names whose values differ between rows. @param {Record<string, unknown>[]} rows */
export const varying = (rows) =>
  [...new Set(rows.flatMap(Object.keys))].filter(
    (name) => new Set(rows.map((row) => JSON.stringify(row[name]))).size > 1,
  );

/** @param {string} label @returns {uPlot.Axis} */
const axis = (label) => ({
  label,
  labelSize: 18,
  labelFont: "11px system-ui, sans-serif",
  font: "11px system-ui, sans-serif",
  stroke: colour("soft"),
  grid: { stroke: colour("rule"), width: 1 },
  ticks: { show: false },
  values: (_, splits) => splits.map(short),
});

/** Fills an element, follows its width and the colour scheme, and returns what takes the plot away. @param {HTMLElement} into @param {() => Partial<uPlot.Options>} options @param {uPlot.AlignedData} data */
function mount(into, options, data) {
  /** @type {uPlot | undefined} */
  let plot;
  const size = () => ({ width: into.clientWidth, height: 260 });
  const draw = () => (plot?.destroy(), (plot = new uPlot({ series: [], ...size(), ...options() }, data, into)));
  const resized = new ResizeObserver(() => plot?.width !== into.clientWidth && plot?.setSize(size()));
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  draw();
  resized.observe(into);
  scheme.addEventListener("change", draw);
  return () => (resized.disconnect(), scheme.removeEventListener("change", draw), plot?.destroy());
}

/** @param {HTMLElement} into @param {{along: string, name: string, lines: Line[]}} what */
export function curves(into, { along, name, lines }) {
  // Of a step that was reported twice, the later counts.
  const tables = lines.map(({ x, y }) => [...new Map(x.map((it, i) => [it, y[i]]))].sort((a, b) => a[0] - b[0]));
  return mount(
    into,
    () => ({
      scales: { x: { time: false } },
      axes: [
        { ...axis(along), size: 28 },
        { ...axis(name), size: 56 },
      ],
      cursor: { focus: { prox: 24 }, y: false },
      series: [
        { label: along, value: (_, it) => short(it) },
        ...lines.map(
          ({ label, x }, i) =>
            /** @type {uPlot.Series} */ ({
              label,
              stroke: lineColour(i),
              dash: i < 8 ? undefined : [5, 3],
              width: 1.5,
              spanGaps: true,
              points: { show: x.length < 3 },
              value: (_, it) => short(it),
            }),
        ),
      ],
    }),
    uPlot.join(tables.map((points) => [points.map((it) => it[0]), points.map((it) => it[1])])),
  );
}

/** Values that are no numbers stand side by side, and numbers that span two powers of ten get a logarithmic axis. @param {HTMLElement} into @param {{along: string, name: string, dots: Dot[]}} what */
export function scatter(into, { along, name, dots }) {
  const known = dots.filter((it) => isNumber(it.y) && it.x !== undefined);
  /** @param {unknown} value */
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const kinds = known.every((it) => isNumber(it.x)) ? undefined : [...new Set(known.map((it) => text(it.x)))].sort();
  const sorted = known
    .map((it) => ({ ...it, place: kinds ? kinds.indexOf(text(it.x)) : Number(it.x) }))
    .sort((a, b) => a.place - b.place);
  const [least, most] = [sorted[0]?.place ?? 0, sorted.at(-1)?.place ?? 1];
  const log = !kinds && least > 0 && most / least >= 100;
  const xs = sorted.map((it) => (log ? Math.log10(it.place) : it.place));
  const margin = kinds ? 0.5 : ((xs.at(-1) ?? 1) - (xs[0] ?? 0) || 1) * 0.06;
  const marks = [...new Map(sorted.map((it, i) => [xs[i], text(it.x)]))];
  /** @type {uPlot.Axis} */
  const labels =
    kinds || marks.length <= 8
      ? { splits: () => marks.map((it) => it[0]), values: () => marks.map((it) => it[1].slice(0, 16)) }
      : { values: (_, splits) => splits.map((it) => short(log ? +(10 ** it).toPrecision(2) : it)) };
  /** The dot nearest to the pointer. @type {uPlot.Cursor.DataIdxRefiner} */
  function nearest(plot) {
    const distances = sorted.map((it, i) =>
      Math.hypot(
        plot.valToPos(xs[i], "x") - (plot.cursor.left ?? 0),
        plot.valToPos(Number(it.y), "y") - (plot.cursor.top ?? 0),
      ),
    );
    return distances.indexOf(Math.min(...distances));
  }
  return mount(
    into,
    () => ({
      scales: { x: { time: false, range: [(xs[0] ?? 0) - margin, (xs.at(-1) ?? 1) + margin] } },
      axes: [
        { ...axis(along), size: 28, ...labels },
        { ...axis(name), size: 56 },
      ],
      cursor: { dataIdx: nearest, x: false, y: false, drag: { x: false } },
      series: [
        { label: along, value: (_, __, ___, i) => (i === null ? "" : text(sorted[i]?.x)) },
        {
          label: name,
          stroke: lineColour(0),
          paths: () => null,
          points: { show: true, size: 8, fill: lineColour(0) + "66" },
          value: (_, it, __, i) => (i === null || !sorted[i] ? "" : `${short(it)} (${sorted[i].label})`),
        },
      ],
    }),
    [xs, sorted.map((it) => Number(it.y))],
  );
}
