// The model and plan mode of a session. The controls show only what the harness has confirmed.
import { call, get, messageOf, repeat, sessionPath } from "../net/api.js";
import { state } from "./state.js";
import { updateLive } from "./store.js";

/** @import { Session, Settings } from "./types.js" */

/** @type {Settings} */
export const defaultSettings = { model: "", planMode: false };
const deferred = "The change applies from the next turn.";

/** @type {Map<string, {last: Promise<unknown>, failedChanges: number}>} */
const lines = new Map();

/** @param {string} id */
function lineOf(id) {
  const line = lines.get(id) ?? { last: Promise.resolve(), failedChanges: 0 };
  lines.set(id, line);
  return line;
}

/**
 * inOrder runs a session's requests one after another, so that an older reply never replaces a newer one.
 * @template T
 * @param {string} id
 * @param {() => Promise<T>} request
 */
function inOrder(id, request) {
  const line = lineOf(id);
  const result = line.last.then(request);
  line.last = result.catch(() => {});
  return result;
}

/** @param {string} id */
export const isStored = (id) => id !== "" && !state.writing.uncreated.has(id);

/** @param {string} id */
export const readSettings = (id) => inOrder(id, () => read(id));

/** @param {string} id */
async function read(id) {
  const [models, session] = await Promise.all([get("/v1/models"), isStored(id) && get(sessionPath(id))]);
  updateLive(() => (state.writing.models = models.items));
  if (session) adoptSession(session);
}

/** @param {Session} session */
export function adoptSession({ id, title, model = "", planMode, busy }) {
  updateLive(() => {
    state.writing.settings.set(id, { model, planMode });
    if (state.chat.id === id) state.chat.title = title;
  });
  const { session, text } = state.writing.settingsNote;
  if (!busy && session === id && text === deferred) note(id, "");
}

/**
 * @param {string} session
 * @param {string} text
 */
function note(session, text) {
  updateLive(() => (state.writing.settingsNote = { session, text }));
}

/**
 * @param {string} id
 * @param {Partial<Settings>} change
 */
export async function changeSettings(id, change) {
  if (!id) return updateLive(() => state.writing.settings.set(id, { ...settingsOf(id), ...change }));
  note(id, "Changing…");
  await inOrder(id, async () => {
    try {
      const session = await call("PATCH", sessionPath(id), change);
      adoptSession(session);
      // Of all changes, only turning plan mode on reaches a running turn.
      note(id, session.busy && !change.planMode ? deferred : "");
    } catch (error) {
      lineOf(id).failedChanges++;
      note(id, `Not changed. ${messageOf(error)}`);
    }
  });
}

/** @param {string} id */
export const settingsOf = (id) => state.writing.settings.get(id) ?? defaultSettings;

/**
 * confirmSettings reports whether a turn would now run with the settings that the person has seen. It waits for the
 * harness for as long as the turn is wanted.
 * @param {string} id
 * @param {() => boolean} wanted
 */
export function confirmSettings(id, wanted) {
  const failedBefore = lineOf(id).failedChanges;
  return inOrder(id, async () => {
    const expected = summaryOf(id);
    await repeat(() => read(id), wanted);
    return lineOf(id).failedChanges === failedBefore && (!expected || expected === summaryOf(id));
  });
}

/** @param {string} id */
function summaryOf(id) {
  const { models, settings } = state.writing;
  const shown = settings.get(id);
  if (!shown || models.length === 0) return "";
  return `${shown.model || models.find((model) => model.default)?.id} ${shown.planMode}`;
}
