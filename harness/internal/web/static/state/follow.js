// Loads a session's last turns, and follows it from there.
import { codeOf, isTemporary, messageOf, repeat, sleep } from "../net/api.js";
import { readHistory, storedEvents, streamEvents } from "../net/events.js";
import { StreamSlot } from "../net/stream-slot.js";
import { renderReplies } from "./replies.js";
import { refreshSessions } from "./sessions.js";
import { announce, notify, update, updateLive } from "./store.js";
import { addEvent, closeQuestion, openQuestions } from "./transcript.js";

/** @import { Chat } from "./chat-state.js" */
/** @import { Cost, History, SessionEvent, Turn, Usage } from "./types.js" */

const reconnectMillis = 1000;
// A tab that is out of view looks rarely. So does one that reads another's session, since audit notes each look.
const rareMillis = 15_000;
// Turns wait this long for their Markdown, so that they do not appear plain and then move.
const markdownMillis = 300;
const earlierMarkdownMillis = 3000;
const listedEvents = ["turn_started", "turn_ended", "interaction_opened", "interaction_closed"];
const maxAnnounced = 1000;

/**
 * @param {Chat} chat
 * @param {History} history
 */
export async function showHistory(chat, history) {
  const turns = turnsOf(chat, history.items);
  await Promise.race([renderReplies(turns), sleep(markdownMillis)]);
  update(() => {
    Object.assign(chat, { turns, cursor: history.cursor, earlier: history.earlier ?? "", isLoaded: true });
    chat.headless = headlessOf(turns, history.items);
    addToTotals(chat, history);
  });
}

/**
 * loadEarlier puts the page before the first turn ahead of it.
 * @param {Chat} chat
 * @param {() => void} beforeChange
 * @param {() => boolean} wanted
 */
export async function loadEarlier(chat, beforeChange, wanted) {
  if (!chat.earlier || chat.isLoadingEarlier) return;
  updateLive(() => (chat.isLoadingEarlier = true));
  try {
    const page = await repeat(() => readHistory(chat.id, chat.earlier), wanted);
    if (!page) return;
    const turns = turnsOf(chat, [...page.items, ...chat.headless]);
    const included = chat.headless.length;
    await Promise.race([renderReplies(turns), sleep(earlierMarkdownMillis)]);
    for (const event of chat.headless.slice(included)) addEvent(turns, event, chat);
    beforeChange();
    update(() => {
      chat.turns = [...turns, ...chat.turns.filter((later) => !turns.some(({ id }) => id === later.id))];
      chat.headless = headlessOf(turns, [...page.items, ...chat.headless]);
      chat.earlier = page.earlier ?? "";
    });
    renderReplies(turns);
  } finally {
    updateLive(() => (chat.isLoadingEarlier = false));
  }
}

/**
 * @param {Chat} chat
 * @param {SessionEvent[]} events
 */
function turnsOf(chat, events) {
  /** @type {Turn[]} */
  const turns = [];
  for (const event of events) addEvent(turns, event, chat);
  return turns;
}

/**
 * @param {Turn[]} turns
 * @param {SessionEvent[]} events
 */
const headlessOf = ([first], events) => events.filter(({ turnId }) => turnId === first?.id && !first.isStarted);

/**
 * @param {Chat} chat
 * @param {Cost & {usage: Usage}} spent
 */
function addToTotals({ totals }, spent) {
  totals.inputTokens += spent.usage.inputTokens;
  totals.outputTokens += spent.usage.outputTokens;
  totals.costUsd += spent.costUsd ?? 0;
  totals.costEstimated ||= Boolean(spent.costEstimated);
  totals.costUnpriced ||= Boolean(spent.costUnpriced);
}

/**
 * follow resumes from the last event whenever the connection breaks, as it does in a rollout. A tab that may not
 * hold a stream asks for the stored events instead.
 * @param {Chat} chat
 * @param {AbortSignal} signal
 */
export async function follow(chat, signal) {
  const slot = new StreamSlot(signal);
  while (!signal.aborted) {
    const { isHeld, changed } = slot;
    let hadConnected = false;
    try {
      const batches = isHeld ? streamEvents(chat.id, chat.cursor, changed) : storedEvents(chat.id, chat.cursor);
      for await (const batch of batches) {
        if (signal.aborted) return;
        hadConnected = true;
        take(chat, batch);
      }
    } catch (error) {
      if (codeOf(error) === "not_found") return endAccess(chat);
      if (codeOf(error) && !isTemporary(error)) return notify(messageOf(error));
    }
    if (changed.aborted) continue;
    // An approver's stream also ends when the session no longer waits. The next attempt tells which it was.
    const isLost = !hadConnected || (isHeld && chat.access === "write");
    updateLive(() => (chat.isDisconnected = isLost));
    const isRare = !isHeld && (document.hidden || chat.access !== "write");
    await pause(isRare ? rareMillis : reconnectMillis, changed);
  }
}

/**
 * @param {number} millis
 * @param {AbortSignal} signal Ends the pause early.
 */
function pause(millis, signal) {
  return new Promise((resolve) => {
    signal.addEventListener("abort", resolve);
    setTimeout(() => resolve(signal.removeEventListener("abort", resolve)), millis);
  });
}

/**
 * @param {Chat} chat
 * @param {SessionEvent[]} events
 */
function take(chat, events) {
  updateLive(() => {
    chat.isDisconnected = false;
    chat.now = Date.now();
    for (const event of events) {
      addEvent(chat.turns, event, chat);
      if (event.type === "turn_ended" && event.turn) addToTotals(chat, event.turn);
      chat.cursor = event.id;
    }
    chat.headless.push(...headlessOf(chat.turns, events));
  });
  const touched = new Set(events.map((event) => event.turnId));
  renderReplies(chat.turns.filter(({ id }) => touched.has(id)));
  const news = events.findLast(({ type }) => listedEvents.includes(type));
  if (!news) return;
  if (chat.access === "write") refreshSessions();
  announce(announcementOf(news));
}

/**
 * announcementOf is what a screen reader says. It gets a reply when that is complete, and not word by word.
 * @param {SessionEvent} event
 */
function announcementOf({ type, turn, interaction }) {
  if (type === "interaction_opened" && interaction) {
    const { kind, service, tool } = interaction;
    return kind === "connect" ? `The agent asks to connect ${service}.` : `The agent asks to run ${tool}.`;
  }
  if (type !== "turn_ended" || !turn) return "";
  if (turn.state !== "completed") return `Turn ${turn.state}. ${turn.error?.message ?? ""}`;
  return `The agent replied: ${(turn.text ?? "").slice(0, maxAnnounced)}`;
}

/** @param {Chat} chat */
function endAccess(chat) {
  update(() => {
    for (const { id } of openQuestions(chat.turns)) closeQuestion(chat.turns, { id, outcome: "unknown" });
    chat.access = "ended";
    chat.isDisconnected = false;
  });
}
