// A window on a log of any size, which follows its end unless the address says where to look.
import { html, useLayoutEffect, useRef, useState } from "./preact.js";
import { download, get, query, request } from "./api.js";
import { choices, choose, useLive } from "./live.js";
import { Action, Card, Problem } from "./parts.js";
import { bytes, count } from "./words.js";

const WINDOW = 128 * 1024;
/** What is shown before a match. */
const LEAD = 4096;

/** As a terminal would leave it: without colour codes, and each redrawn line in its last form. @param {string} text */
const plain = (text) =>
  text
    .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
    .split("\n")
    .map((line) => line.replace(/\r$/, "").split("\r").at(-1))
    .join("\n");

/** @param {string} text @param {string} [wanted] */
function marked(text, wanted) {
  if (!wanted) return text;
  const parts = text.split(new RegExp(`(${wanted.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})`, "i"));
  return parts.length > 4000 ? text : parts.map((it, i) => (i % 2 ? html`<mark>${it}</mark>` : it));
}

/** @param {{path: string, attempt: number, text: string}} props */
function Matches({ path, attempt, text }) {
  const [from, setFrom] = useState(0);
  const [reached, setReached] = useState(0);
  const wanted = useRef(true);
  useLayoutEffect(() => () => void (wanted.current = false), []);
  /** @type {Live<Api["LogMatches"]>} */
  const { data, error } = useLive(
    from,
    async () => {
      /** @type {Api["LogMatches"]} */
      let found = { matches: [], next: from };
      while (wanted.current && found.next !== undefined && found.matches.length < 50) {
        const more = await get(path + "/log/search" + query({ text, attempt, offset: found.next }));
        found = { matches: [...found.matches, ...more.matches], next: more.next };
        setReached(more.next ?? 0);
      }
      return found;
    },
    0,
  );
  return html`<${Problem} error=${error} />
    <p class="soft" role="status">
      ${data ? count(data.matches.length, "matching line") + (from ? ` after ${bytes(from)}` : "") : `Searching… ${reached ? bytes(reached) : ""}`}
      ${data?.next !== undefined && html` <button class="plain" onClick=${() => setFrom(data.next ?? 0)}>Find more</button>`}
    </p>
    ${
      !!data?.matches.length &&
      html`<div class="matches">
      ${data.matches.map((it) => html`<button key=${it.offset} onClick=${() => choose({ at: String(it.offset) })}><span>${bytes(it.offset)}</span>${marked(plain(it.text), text)}</button>`)}
    </div>`
    }`;
}

/** @param {{path: string, attempt: number}} props */
export function Log({ path, attempt }) {
  const { at, find } = choices();
  const place = at === undefined ? undefined : +at;
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const known = useRef({ size: 0, sticks: true });
  const [complete, setComplete] = useState(false);
  /** @param {number} offset */
  async function read(offset) {
    const reply = await request("GET", path + "/log" + query({ attempt, offset, length: WINDOW }));
    known.current.size = Number(reply.headers.get("Sortie-Log-Size"));
    setComplete(reply.headers.get("Sortie-Log-Complete") === "true");
    return { offset, size: known.current.size, content: new Uint8Array(await reply.arrayBuffer()) };
  }
  const { data, error } = useLive(
    [place],
    async () => {
      const start = () => Math.max(0, place === undefined ? known.current.size - WINDOW + LEAD : place - LEAD);
      let part = await read(start());
      if (place === undefined && part.size - part.offset > WINDOW) part = await read(start());
      const split = place === undefined ? part.content.length : place - part.offset;
      const cut = part.offset ? part.content.subarray(0, Math.min(split, LEAD)).indexOf(10) + 1 : 0;
      /** @type {(from: number, to?: number) => string} */
      const text = (from, to) => plain(new TextDecoder().decode(part.content.subarray(from, to)));
      return {
        place,
        from: part.offset,
        to: part.offset + part.content.length,
        size: part.size,
        before: text(cut, split),
        after: text(split),
      };
    },
    complete ? 0 : 1000,
  );
  useLayoutEffect(() => {
    if (box.current && place === undefined && known.current.sticks) box.current.scrollTop = box.current.scrollHeight;
  }, [data]);
  useLayoutEffect(() => {
    const here = box.current?.querySelector("span");
    if (box.current && here && data?.place !== undefined) box.current.scrollTop = here.offsetTop - 60;
  }, [data?.place]);
  function scrolled() {
    const it = box.current;
    known.current.sticks = !it || it.scrollHeight - it.scrollTop - it.clientHeight < 20;
  }
  /** @param {SubmitEvent & {currentTarget: HTMLFormElement}} event */
  function search(event) {
    event.preventDefault();
    choose({ find: String(new FormData(event.currentTarget).get("find")) });
  }
  /** @type {(label: string, to: number | undefined, possible: boolean) => unknown} */
  const move = (label, to, possible) =>
    html`<button disabled=${!possible} onClick=${() => ((known.current.sticks = true), choose({ at: to === undefined ? "" : String(Math.max(0, to)) }))}>${label}</button>`;
  return html`<${Card} title="Log" tools=${
    data &&
    html`
      <form role="search" onSubmit=${search}><input name="find" type="search" aria-label="Search the log" placeholder="Search the whole log" defaultValue=${find} /></form>
      ${
        (data.size > WINDOW - LEAD || place !== undefined) &&
        html`
        ${move("Start", 0, data.from > 0)} ${move("Earlier", data.from - WINDOW + 2 * LEAD, data.from > 0)}
        ${move("Later", data.to, data.to < data.size)} ${move(complete ? "End" : "Follow", undefined, place !== undefined)}`
      }
      <${Action} does=${() => download(path + "/log.txt" + query({ attempt }))}>Save ${bytes(data.size)}<//>`
  }>
    <${Problem} error=${error} />
    ${find && html`<${Matches} key=${find} path=${path} attempt=${attempt} text=${find} />`}
    <pre class="log" tabindex="0" aria-label="The log" ref=${box} onScroll=${scrolled}>${
      data &&
      (data.size
        ? html`${marked(data.before, find)}<span>${marked(data.after, find)}</span>`
        : html`<i>${complete ? "It printed nothing." : "Nothing yet."}</i>`)
    }</pre>
  <//>`;
}
