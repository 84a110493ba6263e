// Submits an experiment from git or an upload, with a form for its parameters.
import { html, useState } from "./preact.js";
import { at, call, get, newId, Refusal, request } from "./api.js";
import { choices, choose, go, useLive } from "./live.js";
import { CacheField, Card, Empty, Field, Form, PoolField, TeamField, works } from "./parts.js";

/** @typedef {{id: string, name: string, tree: string, form: Api["LaunchRequest.Form"]}} Loaded */

/** @param {string} id @param {string} address @returns {Promise<string>} its tree */
async function fetchGit(id, address) {
  const source = "git+" + address.replace(/^git\+/, "").replace(/^([\w.-]+@[\w.-]+):/, "ssh://$1/");
  if (!source.includes("://")) throw new Error("give the whole address, such as https://github.com/lab/project#main");
  const lines = (await (await request("POST", at`/runs/${id}/fetch`, { source })).text()).trim().split("\n");
  const { tree, error } = JSON.parse(lines[lines.length - 1]);
  if (error) throw new Refusal(error.code, error.message);
  return tree;
}

/** @param {{me: Api["User"], loaded: Loaded}} props */
function Settings({ me, loaded: { id, name, tree, form } }) {
  const { data: pools } = useLive("pools", () => get("/pools?quick=true"), 0);
  const [refusal, setRefusal] = useState("");
  const line = refusal.startsWith(form.file + ":") ? parseInt(refusal.slice(form.file.length + 1)) : 0;
  /** @param {Values} values */
  async function launch(values) {
    const changed = form.fields.filter((it) => values["set " + it.name] !== it.value);
    const what = {
      tree,
      name,
      file: form.file,
      team: values.team,
      project: values.project || undefined,
      cache: values.cache === "on",
      no_cache: values.cache === "off",
      pools: values.pool ? [values.pool] : [],
      settings: Object.fromEntries(changed.map((it) => [it.name, values["set " + it.name]])),
      secrets: Object.fromEntries(form.secrets.map((it) => [it, values["secret " + it]])),
    };
    const run = await call("POST", at`/runs/${id}/launch`, what).catch((error) =>
      Promise.reject((setRefusal(error.message), error)),
    );
    go(at`/runs/${run.id}`);
  }
  /** Whether the refusal names a parameter, or a value that was typed for it. @param {string} field */
  const blamed = (field) =>
    [`'${field.split(".").at(-1)}'`, `--set ${field.split(".").at(-1)}:`].some((it) => refusal.includes(it));
  return html`<div class="columns">
    <${Card} title="Settings"><${Form} verb="Launch" does=${launch}>
      ${form.fields.map((it) => html`<${Field} label=${it.name} name=${"set " + it.name} defaultValue=${it.value} aria-invalid=${blamed(it.name)} hint=${it.swept ? "One task per value: a,b or 1..5" : ""} />`)}
      ${form.secrets.map((it) => html`<${Field} label=${it} name=${"secret " + it} type="password" hint="A secret. Empty takes your team's." />`)}
      <${PoolField} pools=${pools} any="as the file says" /><${Field} label="Project" name="project" /><${TeamField} me=${me} />
      <${CacheField} />
    <//><//>
    <${Card} title=${form.file}><pre class="source" tabindex="0">${form.text
      .trimEnd()
      .split("\n")
      .slice(0, 2000)
      .map((text, i) => html`<span class=${i + 1 === line ? "blamed" : ""}>${text}</span>`)}</pre><//>
  </div>`;
}

/** @param {{me: Api["User"]}} props */
export function LaunchPage({ me }) {
  const [loaded, setLoaded] = useState(/** @type {Loaded | undefined} */ (undefined));
  /** @param {Values} values @param {FormData} data */
  async function load({ git, file }, data) {
    setLoaded(undefined);
    const upload = data.get("upload");
    const sent = upload instanceof File && upload.name ? upload : undefined;
    if (!sent === !git.trim()) throw new Error("give either a git address or a file");
    const name = (sent?.name ?? git.trim())
      .replace(/#.*|\/+$/, "")
      .replace(/.*[/:]/, "")
      .replace(/(\.(git|zip|tar|gz|tgz|bz2|ya?ml|json))+$/i, "");
    const id = newId(name);
    const tree = sent
      ? await call("POST", at`/runs/${id}/archive?name=${sent.name}`, sent)
      : await fetchGit(id, git.trim());
    setLoaded({ id, name, tree, form: await call("POST", at`/runs/${id}/form`, { tree, file: file || undefined }) });
    choose({ git, file });
  }
  return html`<header class="page"><h1>Launch</h1></header>
    ${
      !works(me)
        ? html`<${Empty} title="Only a team's members can launch">Ask an admin to make you one.<//>`
        : html`<${Card} title="Experiment"><${Form} verb="Load" does=${load}>
          <${Field} label="Git address" name="git" placeholder="https://github.com/lab/project#main" defaultValue=${choices().git} />
          <${Field} label="Or upload" name="upload" type="file" accept=".zip,.tar,.gz,.tgz,.bz2,.yaml,.yml" hint="Its folder as zip or tar, or one YAML file." />
          <${Field} label="Experiment file" name="file" placeholder="sortie.yaml" defaultValue=${choices().file} />
        <//><//>`
    }
    ${loaded && html`<${Settings} key=${loaded.id} me=${me} loaded=${loaded} />`}`;
}
