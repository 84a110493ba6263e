// Starts, opens and stops notebooks.
import { html } from "./preact.js";
import { at, call, get, newId } from "./api.js";
import { useLive } from "./live.js";
import { Action, Dialog, Empty, Field, Form, PoolField, Problem, State, Table, TeamField, works } from "./parts.js";
import { ago, resources, sentence, whose } from "./words.js";

/** @param {{me: Api["User"], close: () => void}} props */
function StartForm({ me, close }) {
  /** @type {Live<[Api["PoolView"][], Api["Dataset"][]]>} */
  const { data } = useLive("choices", () => Promise.all([get("/pools?quick=true"), get("/datasets")]), 0);
  const [pools, datasets = []] = data ?? [];
  /** @param {Values} values */
  async function start(values) {
    const { gpus, cpus, memory, ...rest } = Object.fromEntries(Object.entries(values).filter(([, value]) => value));
    if (rest.dataset) {
      const [team, name] = rest.dataset.split("/");
      if (rest.team && rest.team !== team)
        throw new Error(`that dataset is team ${team}'s; choose that team, or another dataset`);
      Object.assign(rest, { dataset: name }, team !== "default" && { team });
    }
    await call("PUT", at`/notebooks/${newId(rest.name ?? "notebook")}`, { ...rest, resources: { gpus, cpus, memory } });
    close();
  }
  return html`<${Form} verb="Start" does=${start}>
    <${Field} label="Name" name="name" placeholder="notebook" /><${PoolField} pools=${pools} />
    <${Field} label="GPUs" name="gpus" placeholder="0" /><${Field} label="CPUs" name="cpus" placeholder="1" />
    <${Field} label="Memory" name="memory" placeholder="any" />
    <label><span>Dataset</span><select name="dataset"><option value="">none</option>${datasets.filter((it) => works(me, it.team)).map((it) => html`<option value=${it.team + "/" + it.name}>${it.name} ${whose(it) && `(${it.team})`}</option>`)}</select></label>
    <${Field} label="Image" name="image" placeholder="none" /><${Field} label="Setup" name="setup" placeholder="module load jupyter" />
    <${Field} label="Project" name="project" /><${TeamField} me=${me} />
  <//>`;
}

/** @param {{me: Api["User"], notebook: Api["Notebook"]}} props */
function Row({ me, notebook: it }) {
  const ended = it.state === "stopped" || it.state === "failed";
  const open = it.state === "running" || it.state === "idle";
  return html`<tr>
    <td class="text"><a href=${at`/runs/${it.id}/tasks/notebook.1`}>${it.id}</a> <span class="soft">${whose(it)}</span>${it.note && html`<small>${sentence(it.note)}</small>`}</td>
    <td><${State} of=${it.state} /></td>
    <td class="wide">${it.node} <span class="soft">${it.pool}</span></td>
    <td class="wide">${resources(it.resources)}</td>
    <td class="wide soft">${ago(it.submitted_at)}</td>
    <td class="actions">
      ${open && it.ports.map((port, i) => port.url && html`<a class="button" href=${port.url} target="_blank" rel="noopener noreferrer">${i ? "Port " + port.number : "Open"}</a>`)}
      ${!ended && works(me, it.team) && html`<${Action} kind="plain" ask=${`Stop ${it.id}? Its folder is kept.`} does=${() => call("POST", at`/runs/${it.id}/cancel`)}>Stop<//>`}
      ${ended && it.user === me.name && html`<${Action} kind="plain" does=${() => call("POST", at`/runs/${it.id}/retry`)}>Start again<//>`}
    </td>
  </tr>`;
}

/** @param {{me: Api["User"]}} props */
export function NotebooksPage({ me }) {
  /** @type {Live<Api["Notebook"][]>} */
  const { data, error } = useLive("notebooks", () => get("/notebooks"), 2000);
  return html`<header class="page"><h1>Notebooks</h1>
      <div class="tools">${works(me) && html`<${Dialog} kind="primary" label="New notebook" title="Start JupyterLab">${(/** @type {() => void} */ close) => html`<${StartForm} me=${me} close=${close} />`}<//>`}</div>
    </header>
    <${Problem} error=${error} />
    ${
      data &&
      html`<section class="card">
      ${
        data.length
          ? html`<${Table} heads=${["Notebook", "State", "Node?", "Resources?", "Started?", ""]}>${data.map((it) => html`<${Row} key=${it.id} me=${me} notebook=${it} />`)}<//>`
          : html`<${Empty} title="No notebooks yet">Start one on any pool. It works in your own persistent folder, and frees its GPU when it is idle.<//>`
      }
    </section>`
    }`;
}
