// Keeps a view's data fresh, and its state in the address.
import { useEffect, useRef, useState } from "./preact.js";

/** A hidden tab asks only often enough to keep a background server alive. */
const HIDDEN_MILLIS = 60_000;
/** However slow a request is, a page takes at most this part of the server's time with it. */
const DUTY = 1 / 20;

/** Has every view load again. */
export const refresh = () => dispatchEvent(new Event("refresh"));

/**
 * Loads now, whenever `key` changes, and every so often. A null key loads nothing, and 0 milliseconds loads once.
 * The last data stays while the next is on its way.
 * @template T @param {unknown} key @param {() => Promise<T>} load @param {number} millis
 * @returns {{data?: T, error?: Error}}
 */
export function useLive(key, load, millis) {
  const [state, setState] = useState(/** @type {{data?: T, error?: Error}} */ ({}));
  const latest = useRef(load);
  latest.current = load;
  useEffect(() => {
    if (key === null) return setState({});
    let [timer, turn] = [0, 0];
    async function look() {
      clearTimeout(timer);
      const [mine, began] = [++turn, performance.now()];
      const next = await latest.current().then(
        (data) => ({ data, error: undefined }),
        (/** @type {Error} */ error) => ({ error }),
      );
      if (mine !== turn) return;
      setState((before) => ({ ...before, ...next }));
      const pause = Math.max(millis, Math.min(30_000, (performance.now() - began) / DUTY));
      if (millis) timer = setTimeout(look, document.hidden ? HIDDEN_MILLIS : pause);
    }
    const shown = () => millis && !document.hidden && look();
    look();
    addEventListener("refresh", look);
    document.addEventListener("visibilitychange", shown);
    return () => {
      turn = -1;
      clearTimeout(timer);
      removeEventListener("refresh", look);
      document.removeEventListener("visibilitychange", shown);
    };
  }, [JSON.stringify(key), millis]);
  return state;
}

/** @param {string} address @param {boolean} [inPlace] whether Back passes it over */
export function go(address, inPlace) {
  if (inPlace) history.replaceState(null, "", address);
  else (history.pushState(null, "", address), scrollTo(0, 0));
  dispatchEvent(new Event("popstate"));
}

/** The choices in the address. @returns {Record<string, string | undefined>} */
export const choices = () => Object.fromEntries(new URLSearchParams(location.search));

/** @param {Record<string, string | number | undefined>} changes an empty one is removed */
export function choose(changes) {
  const kept = Object.entries({ ...choices(), ...changes }).filter(([, value]) => value);
  go(
    location.pathname +
      (kept.length ? "?" + new URLSearchParams(kept.map(([name, value]) => [name, String(value)])) : ""),
    true,
  );
}
