// What a person does on a card.
import { call, codeOf, exact, repeat } from "../net/api.js";
import { load, save } from "../net/storage.js";
import { storageKey } from "./drafts.js";
import { dropFromInbox } from "./inbox.js";
import { state } from "./state.js";
import { update, updateLive } from "./store.js";
import { closeQuestion } from "./transcript.js";

/** @import { Question } from "./types.js" */

/**
 * @param {Question} question
 * @param {{action: string, reason?: string}} body
 * @returns {Promise<Question>}
 */
const post = ({ id }, body) => call("POST", `/v1/interactions/${encodeURIComponent(id)}`, body, exact);

/** @param {unknown} error */
const isClosed = (error) => codeOf(error) === "interaction_not_pending";

/**
 * @param {Question} question
 * @param {string} reason
 */
export function setReason({ id }, reason) {
  updateLive(() => state.cards.reasons.set(id, reason));
  saveReasons();
}

function saveReasons() {
  save(sessionStorage, storageKey("reasons"), [...state.cards.reasons]);
}

// loadReasons takes up what was typed on cards before the tab was loaded again.
export function loadReasons() {
  const stored = load(sessionStorage, storageKey("reasons"));
  if (Array.isArray(stored)) updateLive(() => (state.cards.reasons = new Map(stored)));
}

/**
 * answer sends until the harness has replied. A later answer takes the place of one that has not got through.
 * @param {Question} question
 * @param {"allow" | "deny" | "cancel"} action
 */
export async function answer(question, action) {
  const { answers, reasons } = state.cards;
  const earlier = answers.get(question.id);
  if (earlier?.action === action && !earlier.isHeldUp) return;
  const reason = (action === "deny" && reasons.get(question.id)?.trim()) || undefined;
  const sending = { action, isHeldUp: false };
  const isLatest = () => answers.get(question.id) === sending;
  updateLive(() => answers.set(question.id, sending));

  /** @param {boolean} isRepeat */
  const attempt = async (isRepeat) => {
    updateLive(() => (sending.isHeldUp = isRepeat));
    try {
      recordClosed(await post(question, { action, reason }));
    } catch (error) {
      if (!isClosed(error)) throw error;
      // An earlier attempt may have closed the question. Its event tells the outcome.
      if (isRepeat || earlier?.action === action) return;
      throw new Error("Your answer came too late: the question was no longer open.", { cause: error });
    }
  };
  try {
    await repeat(attempt, isLatest);
  } finally {
    if (isLatest()) updateLive(() => answers.delete(question.id));
  }
}

/** @param {Question} closed */
function recordClosed(closed) {
  update(() => {
    closeQuestion(state.chat.turns, closed);
    state.cards.reasons.delete(closed.id);
    state.cards.links.delete(closed.id);
  });
  saveReasons();
  dropFromInbox(closed);
}

/**
 * connect opens the consent page. The harness gives the same link while it is good, and else a fresh one.
 * @param {Question} question
 */
export async function connect(question) {
  const { answers, links } = state.cards;
  if (answers.has(question.id)) return;
  const sending = { action: "connect", isHeldUp: false };
  updateLive(() => answers.set(question.id, sending));
  // A browser opens a tab only during the click, so it is opened first and sent on when the link has come.
  const tab = window.open("", "_blank");
  if (tab) tab.opener = null;
  try {
    const { url = "" } = await post(question, { action: "connect" });
    updateLive(() => links.set(question.id, url));
    if (url) tab?.location.replace(url);
    else tab?.close();
  } catch (error) {
    tab?.close();
    if (!isClosed(error)) throw error;
  } finally {
    if (answers.get(question.id) === sending) updateLive(() => answers.delete(question.id));
  }
}
