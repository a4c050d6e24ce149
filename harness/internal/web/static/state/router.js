import { url } from "../net/api.js";
import { root } from "../net/root.js";
import { state } from "./state.js";
import { notify, update } from "./store.js";

/** @import { Route } from "./types.js" */
/** @typedef {(route: Route, signal: AbortSignal) => unknown} Enter The signal ends when the route is left. */

/** @type {Enter} */
let enter = () => {};
let visit = new AbortController();

/** @param {string} id */
export const sessionLink = (id) => url(id ? `/?session=${encodeURIComponent(id)}` : "/");

/** @returns {Route} */
export function currentRoute() {
  const [name, id = ""] = location.pathname.slice(root.length + 1).split("/");
  return name ? { name, id } : { name: "chat", id: new URLSearchParams(location.search).get("session") ?? "" };
}

/** @param {Enter} onEnter */
export function startRouter(onEnter) {
  enter = onEnter;
  addEventListener("popstate", arrive);
  return arrive();
}

/** @param {string} href A result of url() or sessionLink(). */
export function navigate(href) {
  if (href !== location.pathname + location.search) history.pushState(null, "", href);
  notify();
  return arrive();
}

// stopRouter ends what the route does in the background.
export function stopRouter() {
  removeEventListener("popstate", arrive);
  visit.abort();
}

async function arrive() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  update(() => {
    state.route = currentRoute();
    state.isMenuOpen = false;
  });
  try {
    await enter(state.route, signal);
  } catch (error) {
    if (!signal.aborted) notify(/** @type {Error} */ (error).message);
  }
}
