// A draft is stored twice. The tab's copy comes first, so that two tabs do not overwrite each other. The browser's
// copy is for a tab that has been closed. Both are stored under the caller's name, and so shown to nobody else.
import { root } from "../net/root.js";
import { load, save } from "../net/storage.js";
import { state } from "./state.js";
import { notify, updateLive } from "./store.js";

/** @param {string} name */
export const storageKey = (name) => `oharness-draft:${state.caller?.name ?? ""}:${root}:${name}`;

/** @param {string} session */
const draftKey = (session) => storageKey(`text:${session}`);

/**
 * @param {import("./state.js").State} shown
 * @param {string} session
 */
export const draftOf = (shown, session) => shown.writing.drafts.get(session) ?? { text: "", files: [] };

/** @param {string} session */
export function loadDraft(session) {
  if (state.writing.drafts.has(session)) return;
  const text = load(sessionStorage, draftKey(session)) ?? load(localStorage, draftKey(session)) ?? "";
  updateLive(() => state.writing.drafts.set(session, { text: String(text), files: [] }));
}

/**
 * @param {string} session
 * @param {{text?: string, files?: File[]}} change
 */
export function changeDraft(session, change) {
  const draft = { ...draftOf(state, session), ...change };
  updateLive(() => state.writing.drafts.set(session, draft));
  const isKept = save(sessionStorage, draftKey(session), draft.text);
  keepForOtherTabs(session, draft.text);
  if (!isKept) notify("The browser has no room for this draft, so it would not survive a reload.");
}

/**
 * @param {string} session
 * @param {string} text
 */
export function keepForOtherTabs(session, text) {
  save(localStorage, draftKey(session), text || null);
}

/**
 * returnToDraft puts messages back ahead of what has been typed since.
 * @param {string} session
 * @param {{text: string, files: File[]}[]} messages
 */
export function returnToDraft(session, messages) {
  loadDraft(session);
  const parts = [...messages, draftOf(state, session)];
  const text = parts.map((part) => part.text).filter(Boolean).join("\n");
  changeDraft(session, { text, files: parts.flatMap((part) => part.files) });
}

/** @param {string} session */
export function dropDraft(session) {
  updateLive(() => state.writing.drafts.delete(session));
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(draftKey(session));
}

// forgetDrafts drops the caller's drafts and unsent messages. Each of their tabs does so at a sign-out.
export function forgetDrafts() {
  updateLive(() => {
    state.writing.drafts.clear();
    for (const message of state.writing.outbox.splice(0)) message.isWithdrawn = true;
  });
  for (const storage of [sessionStorage, localStorage]) {
    for (const key of Object.keys(storage)) if (key.startsWith(storageKey(""))) storage.removeItem(key);
  }
}
