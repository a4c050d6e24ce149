// The outbox holds the messages that the harness has not confirmed yet, and delivers them in order. The tab stores
// it, so that delivery goes on after a reload.
import { messageOf, repeat } from "../net/api.js";
import { load, save } from "../net/storage.js";
import { cancelTurn, createSession, newID, submitTurn, turnRequest } from "../net/turns.js";
import { followCreated, readQueue } from "./chat.js";
import { changeDraft, draftOf, dropDraft, keepForOtherTabs, loadDraft, returnToDraft, storageKey } from "./drafts.js";
import { currentRoute, sessionLink } from "./router.js";
import { refreshSessions } from "./sessions.js";
import { confirmSettings, isStored, settingsOf } from "./settings.js";
import { state } from "./state.js";
import { notify, updateLive } from "./store.js";

/** @import { Unsent } from "./types.js" */

const { writing } = state;
let isDelivering = false;

/**
 * post takes a message for the chat that is open. A new session gets its id here, before the harness knows it.
 * @param {string} text
 * @param {File[]} files
 */
export function post(text, files) {
  if (!state.chat.id) {
    const id = newID("ses");
    writing.uncreated.add(id);
    moveSession("", id);
  }
  const message = { id: newID("turn"), session: state.chat.id, text, files, isAttempted: false, isWithdrawn: false };
  change(() => writing.outbox.push(message));
  deliverAll();
}

/** @param {Unsent} message */
export function withdraw(message) {
  change(() => (message.isWithdrawn = true));
}

/** @param {() => unknown} changeOutbox */
function change(changeOutbox) {
  updateLive(changeOutbox);
  const stored = writing.outbox.map(({ files, ...message }) => ({
    message, hasFiles: files.length > 0, creates: isStored(message.session) ? null : settingsOf(message.session),
  }));
  save(sessionStorage, storageKey("outbox"), stored.length ? stored : null);
}

// resumeOutbox takes up what the tab had not delivered before it was loaded again.
export function resumeOutbox() {
  const stored = load(sessionStorage, storageKey("outbox"));
  for (const { message, hasFiles, creates } of Array.isArray(stored) ? stored : []) {
    if (creates) {
      writing.uncreated.add(message.session);
      writing.settings.set(message.session, creates);
    }
    const home = creates ? "" : message.session;
    loadDraft(home);
    changeDraft(home, {}); // The copy for other tabs has had the message since the page was left.
    if (hasFiles) {
      returnToDraft(message.session, [{ text: message.text, files: [] }]);
      notify("A message with attachments was on its way. If it does not appear, attach them and send it again.");
    } else {
      writing.outbox.push({ ...message, files: [] });
    }
  }
  for (const id of [...writing.uncreated].filter(isAbandoned)) {
    abandon(id);
    // No chat is open yet, so the address alone names the session.
    if (currentRoute().id === id) history.replaceState(null, "", sessionLink(""));
  }
  change(() => {});
  addEventListener("pagehide", leaveAsDrafts);
  deliverAll();
}

// leaveAsDrafts lets another tab find the messages of one that is being closed.
function leaveAsDrafts() {
  const wanted = writing.outbox.filter((message) => !message.isWithdrawn);
  for (const [session, messages] of Map.groupBy(wanted, (message) => message.session)) {
    const texts = [...messages, draftOf(state, session)].map(({ text }) => text).filter(Boolean);
    keepForOtherTabs(isStored(session) ? session : "", texts.join("\n"));
  }
}

async function deliverAll() {
  if (isDelivering) return;
  isDelivering = true;
  while (writing.outbox.length) {
    const [message] = writing.outbox;
    try {
      await deliver(message);
      change(() => (writing.outbox = writing.outbox.filter((other) => other !== message)));
    } catch (error) {
      giveBack(message.session, error);
    }
    if (isAbandoned(message.session)) abandon(message.session);
  }
  isDelivering = false;
}

/**
 * The later messages of a session were written to follow the refused one, so they go back with it.
 * @param {string} session
 * @param {unknown} error
 */
function giveBack(session, error) {
  const refused = writing.outbox.filter((message) => message.session === session && !message.isWithdrawn);
  change(() => (writing.outbox = writing.outbox.filter((message) => message.session !== session)));
  returnToDraft(session, refused);
  const place = session === state.chat.id ? "" : " Your message is back in the box of the session that it was for.";
  notify(messageOf(error) + place);
}

/** @param {Unsent} message */
async function deliver(message) {
  const wanted = () => !message.isWithdrawn;
  // One that was attempted before a reload may be running already.
  const isAgreed = message.isAttempted || (await confirmSettings(message.session, wanted));
  if (wanted() && !isAgreed) {
    throw new Error("The message was not sent. Check the model and plan mode, and send it again.");
  }
  if (wanted() && !isStored(message.session)) await create(message.session, wanted);
  if (wanted()) await submit(message, wanted);
  if (!wanted() && message.isAttempted) await repeat(() => cancelTurn(message.session, message.id));
}

/**
 * @param {Unsent} message
 * @param {() => boolean} wanted
 */
async function submit(message, wanted) {
  const body = await turnRequest(message.text, message.files);
  const wasAttempted = message.isAttempted;
  change(() => (message.isAttempted = true));
  await repeat((isRepeat) => submitTurn(message.session, message.id, body, isRepeat || wasAttempted), wanted);
  if (!wanted()) return;
  message.files = []; // The harness has them, so leaving the page loses nothing.
  refreshSessions();
  await readQueue();
}

/**
 * @param {string} id
 * @param {() => boolean} wanted
 */
async function create(id, wanted) {
  const session = await repeat(() => createSession(id, settingsOf(id)), wanted);
  if (!session) return;
  change(() => writing.uncreated.delete(id));
  if (session.id !== id) moveSession(id, session.id);
  if (state.chat.id === session.id) followCreated();
}

/** @param {string} id */
const isAbandoned = (id) => !isStored(id) && !writing.outbox.some(({ session }) => session === id);

/**
 * abandon turns a session that was never created into a new one again.
 * @param {string} id
 */
function abandon(id) {
  writing.uncreated.delete(id);
  moveSession(id, "");
}

/**
 * moveSession gives all that the page holds of a session another id.
 * @param {string} from
 * @param {string} to
 */
function moveSession(from, to) {
  returnToDraft(to, [draftOf(state, from)]);
  if (from) dropDraft(from);
  change(() => {
    for (const message of writing.outbox) if (message.session === from) message.session = to;
    writing.settings.set(to, settingsOf(from));
    if (state.chat.id !== from) return;
    state.chat.id = to;
    if (state.route.name !== "chat") return;
    state.route.id = to;
    history.replaceState(null, "", sessionLink(to));
  });
}
