import { call } from "../net/api.js";
import { guarded } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { visible } from "./parts.js";

/** @import { State } from "../state/state.js" */
/** @import { Question } from "../state/types.js" */

/**
 * questionCard shows a question with its buttons, and then its outcome.
 * @param {State} state
 * @param {Question} question
 */
export function questionCard(state, { id, tool, outcome }) {
  if (outcome) return h("p", { class: "card closed" }, `${outcome}: ${visible(tool)}`);
  /** @param {string} action */
  const answer = (action) => guarded(() => call("POST", `/v1/interactions/${encodeURIComponent(id)}`, { action }));
  return h("section", { class: "card" },
    h("h2", null, `Allow ${visible(tool)}?`),
    h("button", { class: "primary", onClick: answer("allow") }, "Allow"),
    h("button", { onClick: answer("deny") }, "Deny"));
}
