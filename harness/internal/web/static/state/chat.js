// Opens a session, and stops and removes its turns.
import { codeOf, get, isTemporary, poll, repeat, sessionPath } from "../net/api.js";
import { readHistory } from "../net/events.js";
import { cancelTurn, queuedTurns, stopTurn } from "../net/turns.js";
import { isOwn } from "./caller.js";
import { initialChat } from "./chat-state.js";
import { loadDraft } from "./drafts.js";
import { follow, showHistory } from "./follow.js";
import { adoptSession, defaultSettings, isStored, readSettings } from "./settings.js";
import { state } from "./state.js";
import { focus, isTouchScreen, update, updateLive } from "./store.js";
import { openTurn } from "./transcript.js";

/** @import { Chat } from "./chat-state.js" */

// visit ends when the chat that is open is left.
let visit = AbortSignal.abort();
let queueReads = 0;
let newestQueueRead = 0;

/** @type {import("./router.js").Enter} */
export async function enterChat({ id }, signal) {
  visit = signal;
  const isStillGood = id === state.chat.id && state.chat.isLoaded && ["write", "read"].includes(state.chat.access);
  if (!isStillGood) replaceChat(id);
  const { chat, writing } = state;
  if (!writing.settings.has("")) update(() => writing.settings.set("", defaultSettings));
  loadDraft(id);
  focusPrompt(chat);
  poll(async () => tick(chat), signal, 1000);
  if (!chat.isLoaded) await load(chat, signal);
  if (signal.aborted || chat.access === "none") return;
  // Only the events of another's session are followed. Audit would note each look at its settings and queue.
  // No event tells of a change in another tab, or of a rollout that brings another model.
  poll(async () => chat.access === "write" && Promise.all([readSettings(chat.id), readQueue()]), signal);
  if (isStored(id)) follow(chat, signal);
}

/** @param {string} id */
function replaceChat(id) {
  for (const address of state.chat.images.values()) URL.revokeObjectURL(address);
  const listed = state.sessions.items.find((session) => session.id === id);
  const isKnownAsOwn = !state.caller || !isStored(id) || (listed && isOwn(listed.owner));
  update(() => {
    state.chat = initialChat();
    Object.assign(state.chat, { id, title: listed?.title ?? "", owner: state.caller?.name ?? "" });
    state.chat.isLoaded = !isStored(id);
    if (!isKnownAsOwn) state.chat.access = "unknown";
    // What the harness once confirmed may be out of date.
    if (isStored(id)) state.writing.settings.delete(id);
    state.writing.settings.set("", defaultSettings);
    state.writing.settingsNote = { session: "", text: "" };
  });
}

/**
 * focusPrompt spares a phone its keyboard where there is something to read first.
 * @param {Chat} chat
 */
function focusPrompt(chat) {
  if (!chat.id || !isTouchScreen()) focus("prompt");
}

/** @param {Chat} chat */
function tick(chat) {
  if (openTurn(chat.turns)) updateLive(() => (chat.now = Date.now()));
}

/**
 * @param {Chat} chat
 * @param {AbortSignal} signal
 */
async function load(chat, signal) {
  const read = () => Promise.all([get(sessionPath(chat.id)), readHistory(chat.id)]).catch((error) => {
    updateLive(() => (chat.isDisconnected = isTemporary(error)));
    throw error;
  });
  try {
    const found = await repeat(read, () => !signal.aborted);
    if (!found || signal.aborted) return;
    const [session, history] = found;
    const wasUnknown = chat.access === "unknown";
    adoptSession(session);
    update(() => Object.assign(chat, { owner: session.owner ?? "", access: isOwn(session.owner) ? "write" : "read" }));
    if (wasUnknown) focusPrompt(chat);
    await showHistory(chat, history);
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
    update(() => Object.assign(chat, { access: "none", isLoaded: true }));
  }
}

// followCreated is for a chat whose session the harness has just created.
export function followCreated() {
  if (!visit.aborted) follow(state.chat, visit);
}

// readQueue leaves the list as it is if it fails. The event stream tells of the cause.
export async function readQueue() {
  const { chat } = state;
  if (!isStored(chat.id) || chat.access !== "write") return;
  const number = ++queueReads;
  const turns = await queuedTurns(chat.id).catch(() => null);
  if (!turns || number < newestQueueRead) return; // Replies can overtake each other.
  newestQueueRead = number;
  updateLive(() => (chat.queued = turns));
}

/**
 * @param {Chat} chat
 * @param {string} id
 */
export async function removeQueued(chat, id) {
  if (chat.removing.has(id)) return;
  updateLive(() => chat.removing.add(id));
  try {
    await repeat(() => cancelTurn(chat.id, id));
    await readQueue();
  } finally {
    updateLive(() => chat.removing.delete(id));
  }
}

/** @param {Chat} chat */
export async function stop(chat) {
  const turn = openTurn(chat.turns);
  if (!turn || chat.stopping === turn.id) return;
  updateLive(() => (chat.stopping = turn.id));
  try {
    await repeat(() => stopTurn(chat.id, turn.id), () => openTurn(chat.turns)?.id === turn.id);
  } catch (error) {
    updateLive(() => (chat.stopping = ""));
    throw error;
  }
}
