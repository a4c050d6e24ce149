import { h } from "../vendor/preact.js";

/** @import { State } from "../state/state.js" */

export function signInView() {
  return h("article", { class: "page" },
    h("h1", null, "Sign in"),
    h("p", null, "Run ", h("code", null, "kubectl harness open NAME"), "."));
}

/**
 * callerView is the foot of the sidebar.
 * @param {State} state
 */
export function callerView({ caller }) {
  return caller && h("div", { id: "caller" }, h("bdi", null, caller.name), h("span", { class: "quiet" }, caller.role));
}
