import { h } from "../vendor/preact.js";
import { fold, visible } from "./parts.js";

/** @import { State } from "../state/state.js" */
/** @import { Call } from "../state/types.js" */
/** @import { Child } from "../vendor/preact.js" */

/**
 * @param {State} state
 * @param {Call} call
 * @param {() => Child} subagent Draws what the call's subagent did.
 */
export function toolCall(state, call, subagent) {
  return fold(state, { key: call.key, class: "call" }, h("code", null, visible(call.tool)), () => [
    h("pre", null, visible(JSON.stringify(call.input, null, 2))),
    subagent(),
    h("pre", null, call.result?.text ?? call.output),
  ]);
}
