import { h } from "../vendor/preact.js";
import { attachmentList } from "./attachments.js";
import { targetOf } from "./fields.js";
import { fold } from "./parts.js";
import { inputView, scrolling } from "./tool-input.js";
import { spelled, withoutTerminalCodes } from "./tool-text.js";

/** @import { State } from "../state/state.js" */
/** @import { Call } from "../state/types.js" */
/** @import { Child } from "../vendor/preact.js" */

/**
 * These outcomes of a question mean that its call was not carried out, which is no failure of the tool.
 * @type {Record<string, string | undefined>}
 */
const refusals = {
  denied: "denied", expired: "expired", cancelled: "cancelled", interrupted: "interrupted", failed: "not connected",
};

/** @type {Record<string, string | undefined>} */
const tones = { done: "good", failed: "bad", waiting: "warn", "outcome unknown": "warn", running: "running" };

/** @param {Call} call */
function statusOf({ question, result, permission, started, items }) {
  const refusal = refusals[question?.outcome ?? ""];
  if (refusal) return refusal;
  if (!result) {
    if (question?.outcome === "unknown") return "no longer waiting";
    if (question && !question.outcome) return "waiting";
    return started || items.length > 0 || permission?.decision === "allow" ? "running" : "pending";
  }
  if (!result.isError) return "done";
  // The harness begins the text of each error in one of these ways.
  if (result.text.startsWith("Not run:")) return permission?.decision === "deny" ? "denied" : "not run";
  return /^(The tool failed: )?outcome unknown/i.test(result.text) ? "outcome unknown" : "failed";
}

/**
 * toolCall is one line that unfolds. It is open by itself while the call writes, or if it has returned images.
 * @param {State} state
 * @param {Call} call
 * @param {() => Child} subagent Draws what the call's subagent did.
 */
export function toolCall(state, call, subagent) {
  const { key, result } = call;
  const status = statusOf(call);
  const subject = call.question?.subject ?? call.permission?.subject;
  const summary = [
    h("code", null, spelled(call.tool)),
    h("span", { class: "call-target" }, spelled(targetOf(call.input, subject))),
    h("span", { class: `badge ${tones[status] ?? ""}` }, status),
  ];
  const open = result ? result.attachments.length > 0 : call.output !== "";
  return fold(state, { key, class: "call", open }, summary, () => [
    inputView(state, key, call.input, subject),
    call.items.length > 0 && h("div", { class: "subagent" }, subagent()),
    result ? resultView(state, call, result) : liveOutput(call),
  ]);
}

/** @param {Call} call */
function liveOutput({ output, outputCut }) {
  return output && h("div", { class: "output live" },
    scrolling("Output so far", h("span", null, spelled(withoutTerminalCodes(output)))),
    outputCut && h("p", { class: "quiet" }, "The command writes more than is shown live. Its result has the end."));
}

/**
 * @param {State} state
 * @param {Call} call
 * @param {NonNullable<Call["result"]>} result
 */
function resultView(state, { tool, sessionId }, { text, attachments }) {
  const shown = /^shell(_|$)/.test(tool) ? withoutTerminalCodes(text) : text.replaceAll("\r\n", "\n");
  return h("div", { class: "output" },
    scrolling("Result", spelled(shown)),
    attachmentList(state, sessionId, attachments));
}
