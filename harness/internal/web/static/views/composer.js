import { removeQueued, stop } from "../state/chat.js";
import { attach, detach, sendDraft } from "../state/composer.js";
import { changeDraft, draftOf } from "../state/drafts.js";
import { withdraw } from "../state/outbox.js";
import { goToEnd } from "../state/scroll.js";
import { changeSettings } from "../state/settings.js";
import { guarded, isTouchScreen } from "../state/store.js";
import { openTurn } from "../state/transcript.js";
import { h } from "../vendor/preact.js";
import { fileLabel } from "./attachments.js";
import { iconButton } from "./parts.js";

/** @import { State } from "../state/state.js" */
/** @import { Chat } from "../state/chat-state.js" */

/**
 * waitingMessages are those whose turns have not started: the harness's, and then the outbox's.
 * @param {State} state
 */
export function waitingMessages({ chat, writing }) {
  /** @type {Map<string, {id: string, text: string, status: string, remove: () => unknown}>} */
  const messages = new Map();
  for (const { id, prompt } of chat.queued) {
    const status = chat.removing.has(id) ? "Removing…" : "Queued";
    messages.set(id, { id, text: prompt || "Attachments", status, remove: () => removeQueued(chat, id) });
  }
  for (const message of writing.outbox) {
    const { id, session, isAttempted, isWithdrawn } = message;
    if (session !== chat.id || (isWithdrawn && !isAttempted)) continue;
    const text = message.text || message.files.map((file) => file.name).join(", ");
    messages.set(id, { id, text, status: isWithdrawn ? "Removing…" : "Sending…", remove: () => withdraw(message) });
  }
  return [...messages.values()].filter(({ id }) => !chat.turns.some((turn) => turn.id === id));
}

/** @param {State} state */
export function queue(state) {
  return h("ol", { id: "queue", "aria-label": "Queued messages", "aria-live": "polite" },
    waitingMessages(state).map(({ id, text, status, remove }) => h("li", { key: id },
      h("span", { class: "badge" }, status),
      h("p", { dir: "auto" }, text),
      iconButton("close", `Remove ${text.slice(0, 80)}`, { onClick: guarded(remove) }))));
}

const send = guarded(() => {
  sendDraft();
  goToEnd();
});

/**
 * A phone's keyboard has no Shift+Enter, so there Enter starts a new line.
 * @param {KeyboardEvent} event
 */
function sendOnEnter(event) {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && !isTouchScreen()) send(event);
}

/**
 * Some programs put a picture of the copied text beside it. The text is what was meant.
 * @param {ClipboardEvent} event
 */
function attachPasted(event) {
  const data = event.clipboardData;
  if (!data?.files.length || (data.types.includes("text/html") && data.types.includes("text/plain"))) return;
  guarded(() => attach([...data.files]))(event);
}

const attachChosen = guarded(({ target }) => {
  const files = [...target.files];
  target.value = "";
  attach(files);
});

/** @param {State} state */
export function composer(state) {
  const { chat, writing: { settingsNote } } = state;
  const { text, files } = draftOf(state, chat.id);
  const isBusy = Boolean(openTurn(chat.turns));
  return h("form", { id: "composer", class: chat.isDropping ? "dropping" : "", onSubmit: send },
    h("div", { class: "box" },
      files.length > 0 && h("ul", { class: "attachments", "aria-label": "Attachments to send" }, files.map((file) =>
        h("li", { class: "file" }, fileLabel(file),
          iconButton("close", `Remove ${file.name}`, { onClick: () => detach(file) })))),
      h("textarea", {
        id: "prompt", rows: 1, value: text, dir: "auto", "aria-label": "Message",
        placeholder: chat.isDropping ? "Drop files to attach them" : "Message the agent",
        onInput: (/** @type {any} */ event) => changeDraft(chat.id, { text: event.target.value }),
        onKeyDown: sendOnEnter, onPaste: attachPasted,
      }),
      h("div", { class: "controls" },
        settings(state),
        h("input", { id: "files", type: "file", multiple: true, hidden: true, onChange: attachChosen }),
        iconButton("attach", "Attach images or text files", {
          id: "attach", "data-harmless": true, onClick: () => document.getElementById("files")?.click(),
        }),
        (!isBusy || text !== "" || files.length > 0) &&
          h("button", { key: "send", id: "send", class: "primary" }, isBusy ? "Queue" : "Send"),
        stopButton(chat))),
    h("p", { id: "settings-note", role: "status" }, settingsNote.session === chat.id && settingsNote.text));
}

/** @param {Chat} chat */
export function stopButton(chat) {
  const turn = openTurn(chat.turns);
  const props = { key: "stop", id: "stop", type: "button", onClick: guarded(() => stop(chat)) };
  return turn && h("button", { ...props, "data-target": turn.id }, chat.stopping === turn.id ? "Stopping…" : "Stop");
}

/** @param {State} state */
function settings({ chat, writing }) {
  const shown = writing.settings.get(chat.id);
  const chosen = shown?.model ?? "";
  const options = shown ? writing.models.map((model) => ({ value: model.default ? "" : model.id, id: model.id })) : [];
  if (chosen && !options.some(({ value }) => value === chosen)) options.push({ value: chosen, id: chosen });
  const disabled = !shown || writing.uncreated.has(chat.id);
  const chooseModel = guarded(({ target }) => changeSettings(chat.id, { model: target.value }));
  const togglePlan = guarded(({ target }) => changeSettings(chat.id, { planMode: target.checked }));
  return [
    h("select", { id: "model", "aria-label": "Model", disabled, value: chosen, onChange: chooseModel },
      options.map(({ value, id }) => h("option", { key: value, value }, id))),
    h("label", { title: "The agent only reads, and changes nothing" },
      h("input", { id: "plan", type: "checkbox", disabled, checked: shown?.planMode ?? false, onChange: togglePlan }),
      h("span", null, "Plan", h("span", { class: "wide" }, " mode"))),
  ];
}
