import { isOwn } from "../state/caller.js";
import { sessionLink } from "../state/router.js";
import {
  askToDelete, beginRename, deleteSession, inRow, leaveRow, listEverybody, rename, rowID, search, showOlder, typeTitle,
} from "../state/sessions.js";
import { guarded } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { chatTitle } from "./chat.js";
import { day, moment } from "./format.js";
import { icon } from "./icons.js";
import { memo } from "./memo.js";
import { iconButton, link } from "./parts.js";

/** @import { State } from "../state/state.js" */
/** @import { Session } from "../state/types.js" */

const marks = { queued: "Queued", running: "Running", waiting: "Waits for an answer" };
const maxQuery = 256;

/** @param {State} state */
export function sessionList(state) {
  const { items, query, next, ofEverybody, renaming, deleting, rowFailure, listed } = state.sessions;
  const openID = state.route.name === "chat" ? state.chat.id : "";
  const inputs = [items, listed, renaming, renaming?.title, deleting, rowFailure, openID, chatTitle(state)];
  return h("div", { class: "session-list" },
    link({ id: "new", class: "button", href: sessionLink(""), "data-harmless": true }, icon("plus"), "New session"),
    h("input", {
      id: "search", type: "search", value: query, maxLength: maxQuery, placeholder: "Search sessions",
      "aria-label": "Search sessions", onInput: (/** @type {any} */ event) => search(event.target.value),
      onKeyDown: onEscape(() => search("")),
    }),
    state.caller?.role === "admin" && h("label", null,
      h("input", {
        id: "everybody", type: "checkbox", checked: ofEverybody,
        onChange: guarded(({ target }) => listEverybody(target.checked)),
      }),
      "Everybody's sessions"),
    h("nav", { id: "sessions", "aria-label": "Sessions" },
      h("p", { id: "sessions-state", role: "status" }, listState(state)),
      memo("rows", inputs, () => rows(state, openID)),
      next && h("button", { id: "older", "data-harmless": true, onClick: guarded(showOlder) }, "Show older")));
}

/**
 * onEscape keeps the key from also stopping the turn.
 * @param {() => void} act
 */
const onEscape = (act) => (/** @type {KeyboardEvent} */ event) => {
  if (event.key !== "Escape" || event.isComposing) return;
  event.preventDefault();
  act();
};

/** @param {State} state */
function listState({ sessions: { failure, listed, items, query } }) {
  if (failure) return `This list may be out of date. ${failure}`;
  if (!listed || listed.query !== query.trim()) return query.trim() ? "Searching…" : "Loading…";
  if (items.length > 0) return "";
  return listed.query ? "No session has these words." : "No sessions yet.";
}

/**
 * rows is one flat list, so that a session that moves to another day keeps its focus.
 * @param {State} state
 * @param {string} openID
 */
function rows(state, openID) {
  let lastDay = "";
  return state.sessions.items.flatMap((session) => {
    const label = day(session.updatedAt);
    const heading = label === lastDay ? [] : [h("h2", { key: label }, label)];
    lastDay = label;
    return [...heading, row(state, session, session.id === openID), ...failureOf(state, session)];
  });
}

/**
 * @param {State} state
 * @param {Session} session
 */
function failureOf({ sessions: { renaming, deleting, rowFailure } }, { id }) {
  const isEdited = renaming?.id === id || deleting === id;
  return isEdited && rowFailure ? [h("p", { key: "row failure", id: "row-failure", role: "alert" }, rowFailure)] : [];
}

/**
 * @param {State} state
 * @param {Session} session
 * @param {boolean} isOpen
 */
function row(state, session, isOpen) {
  const { id, owner, snippet } = session;
  const { renaming, deleting, listed } = state.sessions;
  const title = session.title || (isOpen ? chatTitle(state) : "Untitled");
  if (renaming?.id === id) return renameForm(id, renaming.title);
  if (deleting === id) return deleteQuestion(session, title);
  const props = { id: rowID(id), href: sessionLink(id), title: `${title}\n${moment(session.updatedAt)}` };
  const mark = session.state && marks[session.state];
  return h("div", { key: id, class: "session" },
    link({ ...props, "aria-current": isOpen ? "page" : null, "data-harmless": true },
      h("span", { class: "line" },
        mark && h("span", { class: `mark ${session.state}`, role: "img", "aria-label": mark, title: mark }),
        h("bdi", null, title)),
      listed?.ofEverybody && h("small", null, owner),
      snippet && snippet !== title && h("span", { class: "snippet", dir: "auto" }, snippet)),
    isOwn(owner) && iconButton("rename", `Rename ${title}`, {
      class: "icon-button rename", title: "Rename", "data-harmless": true, onClick: () => beginRename(session),
    }),
    iconButton("trash", `Delete ${title}`, {
      class: "icon-button delete", title: "Delete", "data-harmless": true, onClick: () => askToDelete(id),
    }));
}

/** @param {HTMLInputElement | null} input */
const selectAll = (input) => input?.select();

/**
 * @param {string} id
 * @param {string} title
 */
function renameForm(id, title) {
  const cancel = () => leaveRow(id);
  return h("form", { key: id, class: "session editing", onSubmit: inRow(rename), onKeyDown: onEscape(cancel) },
    h("input", {
      id: "new-title", value: title, "aria-label": "Title", ref: selectAll,
      onInput: (/** @type {any} */ event) => typeTitle(event.target.value),
    }),
    iconButton("check", "Save the title", { type: "submit" }),
    iconButton("close", "Keep the old title", { onClick: cancel }));
}

/**
 * @param {Session} session
 * @param {string} title
 */
function deleteQuestion({ id, owner }, title) {
  const cancel = () => leaveRow(id);
  const props = { class: "session editing asks", role: "group", "aria-labelledby": "delete-question" };
  return h("div", { key: `delete ${id}`, ...props, onKeyDown: onEscape(cancel) },
    h("p", { id: "delete-question" },
      "Delete ", h("strong", null, h("bdi", null, title)), !isOwn(owner) && ` of ${owner}`, " for good?"),
    h("div", { class: "actions" },
      h("button", { id: "delete-session", class: "danger", onClick: inRow(() => deleteSession(id)) }, "Delete"),
      h("button", { id: "keep-session", onClick: cancel }, "Keep")));
}
