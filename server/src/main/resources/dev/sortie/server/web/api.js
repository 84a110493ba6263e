// The REST API, as a browser uses it. The session's token is kept where only this origin can read it.

const STORED = "sortie.session";

export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A template for paths, in which each value is encoded. @param {TemplateStringsArray} parts @param {unknown[]} values */
export const at = (parts, ...values) =>
  String.raw(parts, ...values.map((it) => encodeURIComponent(String(it)).replaceAll("'", "%27")));

/** A query of those values that are set. @param {Record<string, unknown>} values */
export function query(values) {
  const set = Object.entries(values).filter(
    ([, value]) => value !== undefined && value !== null && value !== "" && value !== false,
  );
  return set.map(([name, value], i) => (i ? "&" : "?") + at`${name}=${value}`).join("");
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {string | null} [token] */
export async function request(method, path, body, token = localStorage.getItem(STORED)) {
  const reply = await fetch("/api/v1" + path, {
    method,
    headers: token ? { Authorization: "Bearer " + token } : {},
    body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Refusal("unavailable", "the server can't be reached; if it has stopped, run 'sortie ui' again");
  });
  if (reply.ok) return reply;
  const said = await reply
    .json()
    .catch(() => ({ code: "unavailable", message: "the server answered with status " + reply.status }));
  if (reply.status === 401 && token === localStorage.getItem(STORED)) dispatchEvent(new Event("signed-out"));
  throw new Refusal(said.code, said.message);
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export const call = async (method, path, body) => (await request(method, path, body)).json();

/** @param {string} path */
export const get = (path) => call("GET", path);

/** JSON in which the numbers of parameters and metrics keep their spelling, as text. @param {string} text */
export function spelt(text) {
  /** @type {WeakMap<object, Record<string, string>>} */
  const numbers = new WeakMap();
  /** @this {object} @param {string} key @param {any} value @param {{source?: string}} [context] */
  function revive(key, value, context) {
    if (typeof value === "number") numbers.set(this, { ...numbers.get(this), [key]: context?.source ?? String(value) });
    return key === "params" || key === "metrics" ? { ...value, ...numbers.get(value) } : value;
  }
  return JSON.parse(text, revive);
}

/** @param {string} run @param {Record<string, unknown>} filter @returns {Promise<Api["TaskView"][]>} */
export async function tasks(run, filter) {
  const text = await (await request("GET", at`/runs/${run}/tasks` + query(filter))).text();
  return text.split("\n").filter(Boolean).map(spelt);
}

/** Has the browser save a reply of any size. @param {string} path */
export async function download(path) {
  const ticket = await call("POST", at`/tickets?for=${"GET /api/v1" + path}`);
  const href = "/api/v1" + path + (path.includes("?") ? "&" : "?") + "ticket=" + ticket.secret;
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

/** @param {{ticket?: string, token?: string}} proof */
export async function signIn({ ticket, token }) {
  // The server signs the earlier session out if it is another user's.
  const secret = localStorage.getItem(STORED);
  const reply = await request("POST", "/sessions" + query({ ticket }), secret ? { secret } : undefined, token ?? "");
  localStorage.setItem(STORED, (await reply.json()).secret);
}

export async function signOut() {
  await call("DELETE", "/sessions");
  localStorage.removeItem(STORED);
  dispatchEvent(new Event("signed-out"));
}

/** An id for a new run, which makes its submission safe to repeat. @param {string} name */
export function newId(name) {
  const stem =
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 24)
      .replace(/^-|-$/g, "") || "run";
  const letters = "23456789abcdefghjkmnpqrstuvwxyz";
  return (
    stem + "-" + Array.from(crypto.getRandomValues(new Uint8Array(6)), (it) => letters[it % letters.length]).join("")
  );
}
