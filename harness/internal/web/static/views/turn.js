import { sentence } from "../net/api.js";
import { epoch } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { attachmentList } from "./attachments.js";
import { cost, duration, moment, tokens } from "./format.js";
import { markdown } from "./markdown.js";
import { memo } from "./memo.js";
import { copyButton, fold } from "./parts.js";
import { questionCard } from "./question.js";
import { toolCall } from "./tool-call.js";

/** @import { State } from "../state/state.js" */
/** @import { Item, Note, Reply, Turn, TurnStatus } from "../state/types.js" */
/** @import { Child } from "../vendor/preact.js" */

/**
 * turnView leaves an ended turn alone while another streams or the person types.
 * @param {State} state
 * @param {Turn} turn
 */
export function turnView(state, turn) {
  const wasRemoved = !turn.isStarted && turn.items.length === 0 && turn.end?.state === "cancelled";
  if (wasRemoved) return null;
  return memo(turn.id, [turn, turn.version, turn.end ? epoch : {}], () => h("div", { class: "turn" },
    turn.isStarted && prompt(state, turn),
    items(state, turn.items),
    turn.isPaused && h("p", { class: "note" }, "Paused while the harness restarts. The turn goes on by itself."),
    turn.end && [outcome(turn.end), footer(state, turn, turn.end)]));
}

/**
 * @param {State} state
 * @param {Turn} turn
 */
function prompt(state, turn) {
  return h("div", { class: "prompt", role: "group", "aria-label": "Message" },
    attachmentList(state, state.chat.id, turn.attachments),
    turn.prompt && h("p", { class: "user", dir: "auto" }, turn.prompt));
}

/**
 * @param {State} state
 * @param {Item[]} list
 * @returns {Child}
 */
function items(state, list) {
  return list.map((item) => {
    switch (item.kind) {
      case "reply":
        return reply(state, item);
      case "call":
        return toolCall(state, item, () => items(state, item.items));
      case "question":
        return questionCard(state, item.question);
      default:
        return note(state, item);
    }
  });
}

/**
 * @param {State} state
 * @param {Reply} item
 */
function reply(state, item) {
  if (!item.text && !item.reasoning) return null;
  const thoughts = () => h("p", { class: "plain" }, item.reasoning);
  return h("div", { key: item.key, class: "reply", role: "group", "aria-label": "Reply" },
    item.reasoning && fold(state, { key: `${item.key}-reasoning`, class: "aside" }, "Reasoning", thoughts),
    item.text && markdown(state, item));
}

/**
 * @param {State} state
 * @param {Note} item
 */
function note(state, { key, text, detail }) {
  if (!detail) return h("p", { key, class: "note" }, text);
  return fold(state, { key, class: "note aside" }, text, () => h("p", { class: "plain" }, detail));
}

/** @param {TurnStatus} end */
function outcome({ state, error }) {
  if (state === "cancelled") return h("p", { class: "note" }, "Turn cancelled.");
  return error && h("p", { class: "note failure" }, h("strong", null, `Turn ${state}. `), sentence(error.message));
}

/**
 * @param {State} state
 * @param {Turn} turn
 * @param {TurnStatus} end
 */
function footer(state, turn, end) {
  const text = turn.items.flatMap((item) => (item.kind === "reply" && item.text ? [item.text] : [])).join("\n\n");
  const time = end.timing && duration(end.timing.totalMs - (end.timing.queuedMs ?? 0));
  const facts = [end.model, time, tokens(end.usage), cost(end), moment(turn.startedAt)].filter(Boolean);
  return h("div", { class: "turn-foot" },
    text && copyButton(state, turn.id, "Copy the reply", text),
    h("p", { class: "facts" }, facts.map((fact) => h("span", null, fact))));
}
