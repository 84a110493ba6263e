// The list of runs, and what can be done to one.
import { html } from "./preact.js";
import { at, call, get, newId, query } from "./api.js";
import { choices, choose, go, useLive } from "./live.js";
import {
  Action,
  Bar,
  CacheField,
  Dialog,
  done,
  Empty,
  Form,
  PoolField,
  Problem,
  Select,
  State,
  Table,
  works,
} from "./parts.js";
import { ago, between, whose } from "./words.js";

const PAGE = 50;

/** @param {{run: Api["RunSummary"] | Api["RunView"], close: () => void}} props */
function CloneForm({ run, close }) {
  const pools = useLive("pools", () => get("/pools?quick=true"), 0);
  /** @param {Values} values */
  async function clone({ settings, pool, cache }) {
    const pairs = settings
      .split("\n")
      .filter((it) => it.trim())
      .map((line) => line.match(/^\s*([^=]+?)\s*=\s*(.*?)\s*$/)?.slice(1));
    if (pairs.includes(undefined)) throw new Error("write each change as NAME=VALUE, on a line of its own");
    const how = {
      id: newId(run.name),
      settings: Object.fromEntries(pairs.map((it) => it ?? [])),
      pools: pool ? [pool] : [],
      cache: cache === "on",
      no_cache: cache === "off",
    };
    const made = await call("POST", at`/runs/${run.id}/clone`, how);
    close();
    go(at`/runs/${made.id}`);
  }
  return html`<${Form} verb="Clone" does=${clone}>
    <label class="whole"><span>Changes</span><textarea name="settings" rows="3" placeholder="rate=0.01,0.001" spellcheck=${false} /><small>The clone runs the same code and files, and its results go to a folder of its own.</small></label>
    <${PoolField} pools=${pools.data} any="as before" />
    <${CacheField} />
  <//>`;
}

/** @param {{me: Api["User"], run: Api["RunSummary"] | Api["RunView"], kind?: string, notebook?: boolean}} props */
export function RunActions({ me, run, kind, notebook }) {
  if (!works(me, run.team)) return null;
  const retriable = run.counts.failed + run.counts.cancelled > 0 && (me.admin || me.name === run.user);
  return html`
    ${run.state === "running" && html`<${Action} kind=${kind} ask=${`Cancel ${run.id}?`} does=${() => call("POST", at`/runs/${run.id}/cancel`)}>Cancel<//>`}
    ${retriable && html`<${Action} kind=${kind} does=${() => call("POST", at`/runs/${run.id}/retry`)}>Retry<//>`}
    ${!notebook && html`<${Dialog} kind=${kind} label="Clone" title=${"Clone " + run.id}>${(/** @type {() => void} */ close) => html`<${CloneForm} run=${run} close=${close} />`}<//>`}`;
}

/** @param {{me: Api["User"]}} props */
export function RunsPage({ me }) {
  const { user, team, state, pool, project, limit = PAGE } = choices();
  const filter = query({ user, team, state, pool, project, limit });
  /** @type {Live<Api["RunSummary"][]>} */
  const { data: runs, error } = useLive(filter, () => get("/runs" + filter), 2000);
  /** @type {Live<Api["RunSummary"][]>} */
  const { data: recent = [] } = useLive("choices", () => get("/runs?limit=500"), 0);
  const all = [...recent, ...(runs ?? [])];
  const shared = all.some(whose);
  const filtered = user || team || state || pool || project;
  /** @param {string} name @param {(string | undefined)[]} options */
  const by = (name, options) =>
    (options.some(Boolean) || choices()[name]) &&
    html`<${Select} label=${name} any="all" value=${choices()[name]} options=${options.sort()} onChange=${(/** @type {string} */ value) => choose({ [name]: value })} />`;
  return html`<header class="page"><h1>Runs</h1>
      <div class="tools">
        ${by("state", ["running", "succeeded", "failed", "cancelled"])} ${by(
          "pool",
          all.flatMap((it) => it.pools),
        )} ${by(
          "project",
          all.map((it) => it.project),
        )}
        ${
          shared && [
            by(
              "team",
              all.map((it) => it.team),
            ),
            by(
              "user",
              all.map((it) => it.user),
            ),
          ]
        }
      </div>
    </header>
    <${Problem} error=${error} />
    ${
      runs &&
      html`<section class="card">
      ${
        !runs.length
          ? filtered
            ? html`<${Empty} title="No run matches"><a href="/">Show all runs</a><//>`
            : html`<${Empty} title="No runs yet"><a href="/launch">Launch an experiment</a>, or try <code>sortie run -- echo hello</code> in a terminal.<//>`
          : html`<${Table} heads=${["Run", "State", "Progress", "Project?", ...(shared ? ["By?"] : []), "Pool?", "Submitted?", "Time?", "?"]}>
            ${runs.map(
              (run) => html`<tr key=${run.id}>
              <td><a href=${at`/runs/${run.id}`}>${run.id}</a>${run.warnings.map((it) => html`<small>${it}</small>`)}</td>
              <td><${State} of=${run.state} /></td>
              <td><div class="progress"><${Bar} counts=${run.counts} /><span class="soft wide">${done(run.counts)}</span></div></td>
              <td class="wide">${run.project}</td>
              ${shared && html`<td class="wide">${whose(run)}</td>`}
              <td class="wide">${run.pools.join(", ")}</td>
              <td class="wide soft" title=${new Date(run.submitted_at).toLocaleString()}>${ago(run.submitted_at)}</td>
              <td class="wide soft">${between(run.submitted_at, run.ended_at)}</td>
              <td class="wide actions"><${RunActions} me=${me} run=${run} kind="plain" notebook=${run.kind === "notebook"} /></td>
            </tr>`,
            )}
          <//>`
      }
      ${runs.length >= +limit && html`<footer><button onClick=${() => choose({ limit: +limit + PAGE })}>Show older runs</button></footer>`}
    </section>`
    }`;
}
