// The list of sessions. It has the caller's own, unless an admin asks for everybody's.
import { call, codeOf, get, messageOf, poll, sessionPath } from "../net/api.js";
import { dropDraft } from "./drafts.js";
import { navigate, sessionLink } from "./router.js";
import { state } from "./state.js";
import { announce, focus, guarded, updateLive } from "./store.js";

/** @import { Session } from "./types.js" */

const { sessions } = state;
// No event tells of another session's turn.
const pollMillis = 3000;
const typingMillis = 200;

let reads = 0;
// Replies can overtake each other, and a change makes those that are under way out of date.
let newestRead = 0;
let typing = 0;

export function startSessionList() {
  // A search and the sessions of others are not read again and again: one is costly, and audit notes the other.
  const isWatched = () => state.phase === "ready" && !sessions.query && !sessions.ofEverybody;
  poll(async () => isWatched() && refreshSessions(), new AbortController().signal, pollMillis);
}

/** @param {string} cursor */
async function readPage(cursor) {
  const listed = { query: sessions.query.trim(), ofEverybody: sessions.ofEverybody };
  const query = new URLSearchParams({ order: "recent", q: listed.query, cursor });
  if (state.caller && !listed.ofEverybody) query.set("owner", state.caller.name);
  /** @type {{items: Session[], next?: string}} */
  const { items, next = "" } = await get(`/v1/sessions?${query}`);
  return { items, next, listed };
}

/** @param {typeof sessions.listed} listed */
const isListed = (listed) => JSON.stringify(listed) === JSON.stringify(sessions.listed);

// refreshSessions reads the first page again, and keeps the older ones that have been loaded.
export async function refreshSessions() {
  const number = ++reads;
  const page = await readPage("").catch((error) => messageOf(error));
  if (number < newestRead) return;
  newestRead = number;
  if (typeof page === "string") return updateLive(() => (sessions.failure = page));
  const fresh = new Set(page.items.map(({ id }) => id));
  const oldest = Date.parse(page.items.at(-1)?.updatedAt ?? "");
  const kept = page.next && isListed(page.listed) ? sessions.items : [];
  const older = kept.filter(({ id, updatedAt }) => !fresh.has(id) && Date.parse(updatedAt) <= oldest);
  updateLive(() => Object.assign(sessions, {
    items: [...page.items, ...older], next: older.length ? sessions.next : page.next, listed: page.listed, failure: "",
  }));
}

export async function showOlder() {
  const page = await readPage(sessions.next);
  if (!isListed(page.listed)) return;
  const added = page.items.filter(({ id }) => !sessions.items.some((listed) => listed.id === id));
  updateLive(() => Object.assign(sessions, { items: [...sessions.items, ...added], next: page.next }));
  if (added.length) focus(rowID(added[0].id));
}

/** @param {string} id */
export const rowID = (id) => `session-${id}`;

/** @param {string} query */
export function search(query) {
  updateLive(() => (sessions.query = query));
  clearTimeout(typing);
  typing = setTimeout(refreshSessions, typingMillis);
}

/** @param {boolean} ofEverybody */
export function listEverybody(ofEverybody) {
  updateLive(() => (sessions.ofEverybody = ofEverybody));
  return refreshSessions();
}

/**
 * inRow returns an event handler that shows the failure of its action in the row that is being edited. On a phone,
 * the menu covers the page's notice.
 * @param {() => Promise<unknown>} action
 */
export const inRow = (action) => guarded(async () => {
  const { renaming, deleting } = sessions;
  updateLive(() => (sessions.rowFailure = ""));
  try {
    await action();
  } catch (error) {
    if (sessions.renaming !== renaming || sessions.deleting !== deleting) throw error;
    updateLive(() => (sessions.rowFailure = messageOf(error)));
  }
});

/** @param {Session} session */
export function beginRename({ id, title }) {
  updateLive(() => Object.assign(sessions, { renaming: { id, title }, deleting: "", rowFailure: "" }));
  focus("new-title");
}

/** @param {string} title */
export function typeTitle(title) {
  updateLive(() => sessions.renaming && (sessions.renaming.title = title));
}

export async function rename() {
  const { renaming } = sessions;
  if (!renaming) return;
  const { id } = renaming;
  if (!renaming.title.trim()) throw new Error("Type a title, or press Escape to keep the old one.");
  const { title } = await call("PATCH", sessionPath(id), { title: renaming.title.trim() });
  newestRead = ++reads;
  updateLive(() => {
    sessions.items = sessions.items.map((session) => (session.id === id ? { ...session, title } : session));
    if (state.chat.id === id) state.chat.title = title;
  });
  if (sessions.renaming === renaming) leaveRow(id);
}

/** @param {string} id */
export function askToDelete(id) {
  updateLive(() => Object.assign(sessions, { renaming: null, deleting: id, rowFailure: "" }));
  focus("keep-session");
}

/**
 * leaveRow ends a renaming, or the question whether to delete.
 * @param {string} id
 */
export function leaveRow(id) {
  const hasFocus = Boolean(document.activeElement?.closest(".session.editing"));
  updateLive(() => Object.assign(sessions, { renaming: null, deleting: "" }));
  if (hasFocus) focus(rowID(id));
}

/** @param {string} id */
export async function deleteSession(id) {
  await call("DELETE", sessionPath(id)).catch((error) => {
    if (codeOf(error) === "session_busy") throw new Error("Its turn has not ended. Open it and press Stop first.");
    if (codeOf(error) !== "not_found") throw error;
  });
  newestRead = ++reads;
  const place = sessions.items.findIndex((session) => session.id === id);
  const neighbour = sessions.items[place + 1] ?? sessions.items[place - 1];
  updateLive(() => (sessions.items = sessions.items.filter((session) => session.id !== id)));
  dropDraft(id);
  announce("The session has been deleted.");
  if (state.chat.id === id && state.route.name === "chat") return navigate(sessionLink(""));
  if (state.chat.id === id) updateLive(() => Object.assign(state.chat, { id: "", isLoaded: false }));
  return focus(neighbour ? rowID(neighbour.id) : "new");
}
