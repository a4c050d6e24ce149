import { sentence } from "../net/api.js";
import { openQuestions, openTurn } from "../state/transcript.js";
import { h } from "../vendor/preact.js";
import { seconds } from "./format.js";
import { visible } from "./parts.js";

/** @import { Chat } from "../state/chat-state.js" */
/** @import { Item, Turn } from "../state/types.js" */

/**
 * activity says what the agent is doing. A screen reader is told of the step, and not of each second.
 * @param {Chat} chat
 */
export function activity(chat) {
  const turn = chat.access === "ended" || chat.isDisconnected ? undefined : openTurn(chat.turns);
  const isAsking = openQuestions(chat.turns).length > 0;
  const step = turn && !turn.isPaused && !isAsking ? stepOf(turn) : "";
  return h("p", { id: "activity", class: step ? "busy" : "" },
    step && h("span", { class: "mark running" }),
    h("span", { role: "status" }, step),
    step && turn && h("span", { class: "clock" }, clockOf(turn, chat.now)));
}

/** @param {Turn} turn */
function stepOf({ retry, items }) {
  if (!retry) return stepIn(items);
  return `${sentence(retry.reason || "the model did not answer")} Retry ${retry.count}`;
}

/**
 * @param {Item[]} items
 * @returns {string}
 */
function stepIn(items) {
  const call = items.find((item) => item.kind === "call" && !item.result);
  if (call?.kind === "call") {
    return call.items.length ? `Subagent: ${stepIn(call.items)}` : `Running ${visible(call.tool)}…`;
  }
  const last = items.at(-1);
  if (last?.kind !== "reply" || !last.isDraft) return "Waiting for the model…";
  return last.text ? "Writing…" : "Thinking…";
}

/**
 * @param {Turn} turn
 * @param {number} now
 */
function clockOf({ retry, startedAt }, now) {
  if (retry) return retry.until > now ? `in ${seconds(Math.ceil((retry.until - now) / 1000))}` : "is under way";
  const elapsed = Math.floor((now - Date.parse(startedAt)) / 1000);
  return elapsed >= 2 ? seconds(elapsed) : "";
}
