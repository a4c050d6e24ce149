// What a person does in the message box.
import { stop } from "./chat.js";
import { changeDraft, draftOf } from "./drafts.js";
import { closeMenu } from "./menu.js";
import { post, resumeOutbox } from "./outbox.js";
import { state } from "./state.js";
import { announce, focus, guarded, updateLive } from "./store.js";

// These are the limits of the API, checked here so that a person does not wait for an upload to be refused.
const maxFiles = 20;
const maxMiB = 10;

export function startComposer() {
  resumeOutbox();
  document.addEventListener("keydown", onEscape);
  // Text is stored, but files are not.
  addEventListener("beforeunload", (event) => {
    const { drafts, outbox } = state.writing;
    if ([...drafts.values(), ...outbox].some(({ files }) => files.length > 0)) event.preventDefault();
  });
}

/** @param {KeyboardEvent} event */
function onEscape(event) {
  // A key that is held down would stop the queued turns too.
  if (event.key !== "Escape" || event.isComposing || event.repeat || event.defaultPrevented) return;
  if (state.isMenuOpen) closeMenu();
  else if (state.route.name === "chat" && state.chat.access === "write") guarded(() => stop(state.chat))();
}

export function sendDraft() {
  const { text, files } = draftOf(state, state.chat.id);
  focus("prompt");
  if (!text.trim() && files.length === 0) return;
  changeDraft(state.chat.id, { text: "", files: [] });
  updateLive(() => (state.chat.isAtEnd = true));
  post(text, files);
}

/** @param {File[]} added */
export function attach(added) {
  const files = [...draftOf(state, state.chat.id).files, ...added];
  const empty = added.find((file) => file.size === 0);
  if (empty) throw new Error(`"${empty.name}" is empty, so nothing was attached.`);
  if (files.length > maxFiles) throw new Error(`A message takes at most ${maxFiles} attachments.`);
  if (files.reduce((size, file) => size + file.size, 0) > maxMiB * 2 ** 20) {
    throw new Error(`The attachments of a message take at most ${maxMiB} MiB together.`);
  }
  changeDraft(state.chat.id, { files });
  announce(`Attached ${added.map((file) => file.name).join(", ")}.`);
  focus("prompt");
}

/** @param {File} file */
export function detach(file) {
  changeDraft(state.chat.id, { files: draftOf(state, state.chat.id).files.filter((other) => other !== file) });
  focus("prompt");
}

/** @param {boolean} isDropping */
export function setDropping(isDropping) {
  if (state.chat.isDropping !== isDropping) updateLive(() => (state.chat.isDropping = isDropping));
}
