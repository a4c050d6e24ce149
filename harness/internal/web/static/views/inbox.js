import { hasInbox, showMore } from "../state/inbox.js";
import { sessionLink } from "../state/router.js";
import { guarded } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { link } from "./parts.js";
import { approvalCard, outcomeOf } from "./question.js";

/** @import { State } from "../state/state.js" */
/** @import { Question } from "../state/types.js" */

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * inboxCount is such as "(2)", or empty.
 * @param {State} state
 */
export function inboxCount({ inbox: { items, hasMore } }) {
  return items?.length ? `(${items.length}${hasMore ? "+" : ""})` : "";
}

/** @param {State} state */
export function inboxView(state) {
  const absent = "Only the approvers and admins of a team have an inbox. Your own approvals are in your sessions.";
  return h("article", { class: "page" },
    h("header", { class: "page-head" }, h("h1", null, "Inbox")),
    hasInbox(state) ? waitingCalls(state) : h("p", null, absent));
}

/** @param {State} state */
function waitingCalls(state) {
  const { items, hasMore, failure, lastAnswered } = state.inbox;
  return [
    h("div", { class: "inbox-status" },
      h("p", { id: "last-answer", role: "status", tabIndex: -1 },
        lastAnswered && [outcomeOf(lastAnswered), ", for ", h("bdi", null, lastAnswered.owner), "."]),
      h("p", { id: "inbox-state", class: failure ? "failed" : "quiet", role: "status" }, stateOf(state.inbox))),
    h("ol", { id: "inbox", "aria-label": "Calls that wait for approval" }, items?.map((item) => row(state, item))),
    hasMore && h("button", { id: "more", onClick: guarded(showMore) }, "Show more"),
  ];
}

/** @param {State["inbox"]} inbox */
function stateOf({ items, failure }) {
  if (failure) return `This list may be out of date. ${failure}`;
  if (!items) return "Loading…";
  return items.length ? "" : "Nothing waits for approval.";
}

/**
 * @param {State} state
 * @param {Question} question
 */
function row(state, question) {
  const { id, owner, createdAt, sessionId } = question;
  return h("li", { key: id },
    h("div", { class: "asker" },
      h("p", null,
        h("strong", null, h("bdi", null, owner)), " asked ",
        h("time", { class: "quiet", dateTime: createdAt }, `on ${dates.format(new Date(createdAt))}`)),
      link({ href: sessionLink(sessionId), "data-harmless": true }, "Open the session")),
    approvalCard(state, question, question));
}
