import { h } from "../vendor/preact.js";
import { questionCard } from "./question.js";
import { toolCall } from "./tool-call.js";

/** @import { State } from "../state/state.js" */

/** @param {State} state */
export function chatView(state) {
  return h("div", { id: "scroller" },
    h("div", { id: "log" }, state.chat.turns.map((turn) => [turn.prompt, items(state, turn.items)])));
}

/**
 * @param {State} state
 * @param {import("../state/types.js").Item[]} list
 * @returns {import("../vendor/preact.js").Child}
 */
function items(state, list) {
  return list.map((item) => {
    if (item.kind === "call") return toolCall(state, item, () => items(state, item.items));
    return item.kind === "question" ? questionCard(state, item.question) : h("p", null, item.text);
  });
}
