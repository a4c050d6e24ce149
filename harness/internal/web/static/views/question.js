import { answer, connect, setReason } from "../state/answers.js";
import { isOwn } from "../state/caller.js";
import { guarded } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { targetOf } from "./fields.js";
import { icon } from "./icons.js";
import { inputView } from "./tool-input.js";
import { spelled } from "./tool-text.js";

/** @import { State } from "../state/state.js" */
/** @import { Question } from "../state/types.js" */
/** @import { Child } from "../vendor/preact.js" */

/** @type {Record<string, string | undefined>} */
const verdicts = {
  allowed: "Allowed", denied: "Denied", connected: "Connected", cancelled: "Cancelled",
  interrupted: "Interrupted by a restart", failed: "Could not be connected",
};
const expiries = { approval: "Expired without an answer", connect: "Not connected in time" };

/**
 * questionCard shows a question of the open session with its buttons, and then its outcome.
 * @param {State} state
 * @param {Question} question
 */
export function questionCard(state, question) {
  if (question.outcome) return closedCard(question);
  if (question.kind === "connect") return connectCard(state, question);
  return approvalCard(state, question, state.cards.listed.get(question.id));
}

/**
 * outcomeOf says how a question was closed, and what it was about.
 * @param {Question} question
 * @returns {Child}
 */
export function outcomeOf({ kind, outcome = "", answeredBy, service = "", tool, input, subject }) {
  const verdict = h("strong", null, outcome === "expired" ? expiries[kind] : verdicts[outcome] ?? "No longer waiting");
  if (kind === "connect") return [verdict, ": ", spelled(service)];
  const target = targetOf(input, subject);
  const by = answeredBy && [" by ", h("bdi", null, answeredBy)];
  return [verdict, by, ": ", spelled(tool), target && [" ", h("code", null, spelled(target))]];
}

/** @param {Question} question */
function closedCard(question) {
  const isGranted = question.outcome === "allowed" || question.outcome === "connected";
  return h("div", { key: `${question.id}-closed`, class: isGranted ? "card closed granted" : "card closed" },
    icon(isGranted ? "check" : "close"),
    h("div", null,
      h("p", null, outcomeOf(question)),
      question.reason && h("p", { class: "plain" }, "Reason: ", spelled(question.reason))));
}

/**
 * @param {Question} question
 * @param {Child} title
 * @param {...Child} content
 */
function openCard({ id, kind }, title, ...content) {
  const names = { key: id, id: `card-${id}`, class: `card ${kind}`, role: "group", "aria-labelledby": `title-${id}` };
  return h("section", { ...names, tabIndex: -1 }, h("h2", { id: `title-${id}` }, title), ...content);
}

/**
 * @param {State} state
 * @param {Question} question
 * @param {Question} [listed] The question as the list of open ones has it. In a team, Allow waits for that.
 */
export function approvalCard(state, question, listed) {
  const mayAllow = !state.caller || (listed && !listed.needsApprover);
  const deny = guarded(() => answer(question, "deny"));
  const others = listed?.approvers?.length ? ` or an approver: ${listed.approvers.join(", ")}` : "";
  return openCard(question, ["Allow ", h("code", null, spelled(question.tool)), "?"],
    inputView(state, question.id, question.input, question.subject),
    h("div", { class: "answer" },
      listed?.needsApprover &&
        h("p", { class: "quiet" }, `You cannot allow your own call. It waits for an admin${others}.`),
      h("input", {
        "aria-label": "Reason for denying", placeholder: "Tell the agent why, if you deny",
        autocomplete: "off", value: state.cards.reasons.get(question.id) ?? "",
        onInput: (/** @type {{target: HTMLInputElement}} */ event) => setReason(question, event.target.value),
        onKeyDown: (/** @type {KeyboardEvent} */ event) => {
          if (event.key === "Enter" && !event.isComposing) deny(event);
        },
      }),
      mayAllow && h("button", { class: "primary", onClick: guarded(() => answer(question, "allow")) }, "Allow"),
      h("button", { key: "deny", onClick: deny }, "Deny"),
      progress(state, question)));
}

/**
 * @param {State} state
 * @param {Question} question
 */
function connectCard(state, question) {
  const title = ["Connect ", spelled(question.service ?? "")];
  if (!isOwn(question.owner)) {
    const owner = h("bdi", null, question.owner);
    return openCard(question, title, h("p", null, "The agent waits for ", owner, " to connect their account."));
  }
  const link = state.cards.links.get(question.id);
  return openCard(question, title,
    h("p", { role: "status" }, connectHint(link)),
    h("div", { class: "answer" },
      h("button", { class: "primary", onClick: guarded(() => connect(question)) }, link ? "Try again" : "Connect"),
      h("button", { onClick: guarded(() => answer(question, "cancel")) }, "Cancel"),
      progress(state, question)));
}

/** @param {string} [link] It is empty if the harness has said that none is needed. */
function connectHint(link) {
  if (link === undefined) return "The agent needs your account. It goes on by itself once you have consented.";
  if (link === "") return "You have consented already. The agent goes on in a moment.";
  const page = h("a", { href: link, target: "_blank", rel: "noopener noreferrer" }, "the page that has opened");
  return ["Waiting for your consent on ", page, ". If it has failed there, try again for a fresh link."];
}

/**
 * @param {State} state
 * @param {Question} question
 */
function progress(state, { id }) {
  const sending = state.cards.answers.get(id);
  let text = "";
  if (sending?.isHeldUp) text = `Your answer, ${sending.action}, is sent when the harness is back.`;
  else if (sending) text = sending.action === "connect" ? "Getting the link…" : `Sending ${sending.action}…`;
  return h("p", { class: "progress quiet", role: "status" }, text);
}
