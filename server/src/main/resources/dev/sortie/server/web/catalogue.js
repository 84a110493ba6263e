// Datasets, models and images, and the downloads and pulls that bring them.
import { html } from "./preact.js";
import { at, call, download, get, query } from "./api.js";
import { choices, choose, useLive } from "./live.js";
import {
  Action,
  Card,
  Dialog,
  Empty,
  Field,
  Form,
  Meter,
  Problem,
  Select,
  State,
  Table,
  TeamField,
  works,
} from "./parts.js";
import { ago, bytes, count, rounded, shown, whose } from "./words.js";

/** Stands for the team of a model that an index lists. */
const SHARED = "-";

/** @param {{me: Api["User"], operations: Api["Operation"][]}} props */
const Operations = ({ me, operations }) =>
  html`<${Card} title="Downloads and pulls"><${Table} heads=${["What", "State", "Progress", ""]}>
    ${operations.map(
      (it) => html`<tr key=${it.id}>
      <td class="text">${{ download: "model", fetch: "dataset", pull: "image" }[it.kind]} <strong>${it.subject}</strong></td>
      <td><${State} of=${it.state} /></td>
      <td class="text grow">${
        it.failure ??
        (it.state !== "running"
          ? it.bytes > 0 && bytes(it.bytes)
          : html`<${Meter} part=${it.total_bytes && it.bytes / it.total_bytes} label=${bytes(it.bytes) + (it.total_bytes ? " of " + bytes(it.total_bytes) : "")} />`)
      }</td>
      <td class="actions">${
        it.state === "running" &&
        (it.user === me.name || works(me, it.team)) &&
        html`<${Action} kind="plain" does=${() => call("POST", at`/operations/${it.id}/cancel`)}>Cancel<//>`
      }</td>
    </tr>`,
    )}
  <//><//>`;

/** @param {{me: Api["User"], version: string}} props */
function Datasets({ me, version }) {
  /** @type {Live<Api["Dataset"][]>} */
  const { data, error } = useLive(version, () => get("/datasets"), 10_000);
  /** @param {Values} values */
  const add = ({ name, source, extract, team }) =>
    call("POST", at`/datasets/${name}`, { source, extract: !!extract, team });
  return html`<${Card} title="Datasets" tools=${
    works(me) &&
    html`<${Dialog} label="Add from an address" title="Add a dataset">
      ${(
        /** @type {() => void} */ close,
      ) => html`<${Form} verb="Add" does=${(/** @type {Values} */ values) => add(values).then(close)}>
        <${Field} label="Name" name="name" required /><${Field} label="Address" name="source" placeholder="s3://bucket/corpus/" required /><${TeamField} me=${me} />
        <label class="check"><input type="checkbox" name="extract" />Unpack the archive</label>
      <//>`}
    <//>`
  }>
    <${Problem} error=${error} />
    ${
      data &&
      (!data.length
        ? html`<${Empty} title="No datasets yet">Add a folder with <code>sortie data add NAME FOLDER</code>.<//>`
        : html`<${Table} heads=${["Dataset", "Version", "Size", "Files?", "Added?", "From?", ""]}>
        ${data.map(
          ({ name, team, versions: [newest, ...older] }) => html`<tr key=${team + name}>
          <td><strong>${name}</strong> <span class="soft">${whose({ team })}</span></td>
          <td><code>${newest.version}</code> <span class="soft wide">${older.length > 0 && `and ${older.length} older`}</span></td>
          <td>${bytes(newest.bytes)}</td><td class="wide">${newest.files.toLocaleString("en")}</td>
          <td class="wide soft">${ago(newest.added_at)}</td><td class="wide soft value" title=${newest.source}>${newest.source}</td>
          <td class="actions">${works(me, team) && html`<${Action} kind="plain" ask=${`Remove ${name}, with ${count(older.length + 1, "version")}?`} does=${() => call("DELETE", at`/datasets/${name}?team=${team}`)}>Remove<//>`}</td>
        </tr>`,
        )}
      <//>`)
    }
  <//>`;
}

/** @param {{me: Api["User"], version: string}} props */
function Models({ me, version }) {
  /** @type {Live<Api["Model"][]>} */
  const { data, error } = useLive(version, () => get("/models"), 10_000);
  async function merge() {
    /** @type {Api["Model.Refreshed"]} */
    const { problems } = await call("POST", "/models/refresh");
    if (problems.length) dispatchEvent(new CustomEvent("refused", { detail: new Error(problems[0]) }));
  }
  return html`<${Card} title="Models" tools=${works(me) && html`<${Action} does=${merge}>Refresh the indexes<//>`}>
    <${Problem} error=${error} />
    ${
      data &&
      (!data.length
        ? html`<${Empty} title="No models yet">Keep a task's output with <code>sortie model add run://RUN/TASK/PATH</code>.<//>`
        : html`<${Table} heads=${["Model", "Id?", "Status", "Size?", "Made by?", ""]}>
        ${data.map(
          ({ id, entry, status, team, tree, provenance: made, bytes: size }) => html`<tr key=${team + id}>
          <td class="text"><strong>${shown(entry.alias) || id}</strong> ${shown(entry.name)} <span class="soft">${whose({ team })}</span></td>
          <td class="wide"><code>${id}</code></td>
          <td><${State} of=${status} /></td>
          <td class="wide">${tree && bytes(size)}</td>
          <td class="wide">${
            made &&
            html`<a href=${at`/runs/${made.run}/tasks/${made.task}`}>${made.task} of ${made.run}</a>
            <small>${Object.entries(made.metrics)
              .slice(0, 4)
              .map(([name, value]) => `${name}=${rounded(value)}`)
              .join(" ")}</small>`
          }</td>
          <td class="actions">
            ${
              tree
                ? html`<${Action} kind="plain" does=${() => download(at`/models/${id}/archive?team=${team ?? SHARED}`)}>Export<//>`
                : works(me) &&
                  html`<${Action} kind="plain" does=${() => call("POST", at`/models/${id}/download`)}>Download<//>`
            }
            ${tree && (team ? works(me, team) : me.admin) && html`<${Action} kind="plain" ask=${`Remove the files of ${id}?`} does=${() => call("DELETE", at`/models/${id}?team=${team ?? SHARED}`)}>Remove<//>`}
          </td>
        </tr>`,
        )}
      <//>`)
    }
  <//>`;
}

/** @param {{me: Api["User"], version: string}} props */
function Images({ me, version }) {
  /** @type {Live<Api["PoolView"][]>} */
  const { data: pools = [] } = useLive("pools", () => get("/pools?quick=true"), 0);
  const { pool = (pools.find((it) => it.name === "local") ?? pools[0])?.name } = choices();
  /** @type {Live<Api["NodeImage"][]>} */
  const { data, error } = useLive(pool ? [pool, version] : null, () => get(at`/pools/${pool}/images`), 0);
  const found = error ? [] : (data ?? []);
  const names = [...new Set(found.flatMap((it) => it.name ?? []))].sort();
  /** @param {string} image */
  async function remove(image) {
    /** @type {Api["NodeImage"][]} */
    const results = await call("DELETE", at`/pools/${pool}/images?image=${image}`);
    const failed = results.find((it) => it.problem);
    if (failed) throw new Error(`${failed.node}: ${failed.problem}`);
  }
  return html`<${Card} title="Images" tools=${html`
      <${Select} label="pool" value=${pool} options=${pools.map((it) => it.name)} onChange=${(/** @type {string} */ pool) => choose({ pool })} />
      ${
        works(me) &&
        html`<${Dialog} label="Pull" title=${"Pull an image to " + pool}>
        ${(
          /** @type {() => void} */ close,
        ) => html`<${Form} verb="Pull" does=${(/** @type {Values} */ { image, team }) => call("POST", at`/pools/${pool}/images` + query({ image, team })).then(close)}>
          <${Field} label="Image" name="image" placeholder="python:3.12-slim" required /><${TeamField} me=${me} />
        <//>`}
      <//>`
      }`}>
    <${Problem} error=${error} />
    ${found.map((it) => it.problem && html`<p class="note">${it.node}: ${it.problem}</p>`)}
    ${
      names.length
        ? html`<${Table} heads=${["Image", "Size", "Nodes", ""]}>
        ${names.map(
          (name) => html`<tr key=${name}>
          <td class="text"><strong>${name}</strong></td>
          <td>${bytes(found.find((it) => it.name === name)?.bytes ?? 0)}</td>
          <td class="text">${found
            .filter((it) => it.name === name)
            .map((it) => it.node)
            .join(", ")}</td>
          <td class="actions">${me.admin && html`<${Action} kind="plain" ask=${`Remove ${name} from every node?`} does=${() => remove(name)}>Remove<//>`}</td>
        </tr>`,
        )}
      <//>`
        : data &&
          !error &&
          !found.length &&
          html`<${Empty} title="No images on this pool">A task pulls its image when it needs it; pull one ahead to save the wait.<//>`
    }
  <//>`;
}

/** @param {{me: Api["User"]}} props */
export function CataloguePage({ me }) {
  /** @type {Live<Api["Operation"][]>} */
  const { data = [], error } = useLive("operations", () => get("/operations"), 1000);
  const recent = data.filter((it) => !it.ended_at || Date.now() - Date.parse(it.ended_at) < 3_600_000).slice(0, 20);
  // The lists load again when an operation has ended.
  const version = data
    .filter((it) => it.ended_at)
    .map((it) => it.id)
    .join();
  return html`<header class="page"><h1>Catalogue</h1></header>
    <${Problem} error=${error} />
    ${recent.length > 0 && html`<${Operations} me=${me} operations=${recent} />`}
    <${Datasets} me=${me} version=${version} /><${Models} me=${me} version=${version} /><${Images} me=${me} version=${version} />`;
}
