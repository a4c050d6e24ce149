// No event tells of another session's question, or of who may allow a call, so both are read again and again.
import { call, exact, messageOf, poll, sleep } from "../net/api.js";
import { state } from "./state.js";
import { focus, updateLive } from "./store.js";
import { openQuestions } from "./transcript.js";

/** @import { State } from "./state.js" */
/** @import { Question } from "./types.js" */

const pollMillis = 2000;
// A tab in the background only keeps the count in its title.
const backgroundPollMillis = 20_000;
const newCardMillis = 200;

// Replies can overtake each other, and an answer. So a read counts only if nothing newer is known.
let reads = 0;
let newestKnown = 0;

/** @param {State} state */
export const hasInbox = ({ caller }) => Boolean(caller) && caller?.role !== "user";

/** @param {AbortSignal} signal */
export function watchQuestions(signal) {
  if (state.caller) watchWhoMayAllow(signal);
  if (hasInbox(state)) watchInbox(signal);
}

/**
 * list returns the first pages of the open requests for approval.
 * @param {string} session
 * @param {number} pages
 */
async function list(session, pages) {
  /** @type {Question[]} */
  const items = [];
  let cursor = "";
  for (let read = 0; read < pages && cursor !== undefined; read++) {
    const page = await call("GET", `/v1/interactions?${new URLSearchParams({ session, cursor })}`, undefined, exact);
    items.push(...page.items);
    cursor = page.next;
  }
  return { items: items.filter(({ kind }) => kind === "approval"), hasMore: cursor !== undefined };
}

/** @param {AbortSignal} signal */
function watchWhoMayAllow(signal) {
  let readAt = -Infinity;
  let readFor = "";
  const read = async () => {
    const open = openQuestions(state.chat.turns).filter(({ kind }) => kind === "approval");
    const ids = open.map(({ id }) => id).join();
    const isCurrent = ids === readFor && performance.now() - readAt < pollMillis;
    if (state.route.name !== "chat" || !ids || isCurrent) return;
    readAt = performance.now();
    readFor = ids;
    const { items } = await list(state.chat.id, 1);
    if (!signal.aborted) updateLive(() => items.forEach((item) => state.cards.listed.set(item.id, item)));
  };
  poll(read, signal, newCardMillis);
}

/** @param {AbortSignal} signal */
async function watchInbox(signal) {
  document.addEventListener("visibilitychange", () => document.hidden || readInbox(), { signal });
  for (let readAt = -Infinity; !signal.aborted; await sleep(pollMillis)) {
    if (document.hidden && performance.now() - readAt < backgroundPollMillis) continue;
    readAt = performance.now();
    await readInbox();
  }
}

async function readInbox() {
  const { inbox } = state;
  const number = ++reads;
  const change = await list("", inbox.pages).then(
    ({ items, hasMore }) => ({ items: withKnownInputs(items), hasMore, failure: "" }),
    (error) => ({ failure: messageOf(error) }));
  if (number < newestKnown) return;
  newestKnown = number;
  updateLive(() => Object.assign(inbox, change));
}

/**
 * withKnownInputs keeps the identity of each input, which spares drawing it again.
 * @param {Question[]} items
 */
function withKnownInputs(items) {
  const inputs = new Map(state.inbox.items?.map(({ id, input }) => [id, input]));
  return items.map((item) => ({ ...item, input: inputs.get(item.id) ?? item.input }));
}

export async function showMore() {
  const shown = state.inbox.items?.length ?? 0;
  state.inbox.pages++;
  await readInbox();
  const first = state.inbox.items?.[shown];
  if (first) focus(`card-${first.id}`);
}

/** @param {Question} closed */
export function dropFromInbox(closed) {
  const { inbox } = state;
  newestKnown = ++reads;
  updateLive(() => {
    inbox.items = inbox.items?.filter(({ id }) => id !== closed.id) ?? null;
    if (state.route.name === "inbox") inbox.lastAnswered = closed;
  });
}

export function enterInbox() {
  updateLive(() => (state.inbox.lastAnswered = null));
}
