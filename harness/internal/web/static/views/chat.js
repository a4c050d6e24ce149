import { attach, setDropping } from "../state/composer.js";
import { draftOf } from "../state/drafts.js";
import { goToCard, goToEnd, onClickInLog, onScroll, showEarlier, watchScroller } from "../state/scroll.js";
import { guarded, isTouchScreen } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { activity } from "./activity.js";
import { composer, queue, stopButton, waitingMessages } from "./composer.js";
import { cost, tokens } from "./format.js";
import { icon } from "./icons.js";
import { turnView } from "./turn.js";

/** @import { State } from "../state/state.js" */
/** @import { Chat } from "../state/chat-state.js" */

/** @param {State} state */
export function chatTitle(state) {
  const { id, title, turns, isLoaded, access } = state.chat;
  if (!id) return "New session";
  const firstMessage = turns[0]?.prompt || waitingMessages(state)[0]?.text;
  return title || firstMessage?.split("\n")[0].slice(0, 80) || (isLoaded && access !== "none" ? "Untitled" : "Session");
}

/** @param {State} state */
export function chatBar(state) {
  const { totals } = state.chat;
  return [
    h("h1", { id: "title", dir: "auto" }, chatTitle(state)),
    h("span", { id: "usage", title: "All turns of this session" },
      [tokens(totals), cost(totals)].filter(Boolean).join(" · ")),
  ];
}

/** @param {State} state */
export function chatView(state) {
  const { chat } = state;
  const isWritable = chat.access === "write";
  return h("div", { class: "conversation", ...(isWritable && dropTarget) },
    h("div", { id: "scroller", ref: watchScroller, onScroll, tabIndex: 0, role: "region", "aria-label": "Transcript" },
      h("div", { class: "column" },
        placeholder(state),
        chat.earlier && h("button", { id: "earlier", "data-harmless": true, onClick: showEarlier },
          chat.isLoadingEarlier ? "Loading earlier turns…" : "Show earlier turns"),
        // The announcements of follow.js take the place of a live log, which would read out each piece of a reply.
        h("div", { id: "log", role: "log", "aria-live": "off", "aria-label": "Conversation", onClick: onClickInLog },
          chat.turns.map((turn) => turnView(state, turn))),
        activity(chat))),
    h("div", { class: "dock column" },
      pointer(chat),
      h("p", { id: "connection", role: "status" }, chat.isDisconnected && "The connection was lost. Reconnecting…"),
      isWritable ? [queue(state), composer(state)] : readOnly(state)));
}

/** @param {DragEvent} event */
const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

const dropTarget = {
  /** @param {DragEvent} event */
  onDragOver(event) {
    if (!hasFiles(event)) return;
    event.preventDefault();
    setDropping(true);
  },
  onDragLeave: () => setDropping(false),
  /** @param {DragEvent} event */
  onDrop(event) {
    setDropping(false);
    if (hasFiles(event)) guarded(() => attach([...(event.dataTransfer?.files ?? [])]))(event);
  },
};

/** @param {State} state */
function placeholder(state) {
  const { isLoaded, access, turns } = state.chat;
  if (!isLoaded) return h("p", { class: "welcome loading" }, "Loading…");
  if (access !== "write" || turns.length > 0 || waitingMessages(state).length > 0) return null;
  return h("div", { class: "welcome" },
    h("h2", null, "What should the agent do?"),
    !isTouchScreen() && h("p", null, "Shift+Enter starts a new line. Paste or drop images and text files."));
}

/** @param {Chat} chat */
function pointer({ isAtEnd, isCardOutOfView }) {
  const props = { id: "pointer", type: "button", "data-harmless": true };
  if (isCardOutOfView) {
    return h("button", { ...props, class: "primary", onClick: goToCard }, "The agent waits for an answer");
  }
  return !isAtEnd && h("button", { ...props, onClick: goToEnd }, icon("down"), "Go to the end");
}

/** @param {State} state */
function readOnly(state) {
  const { chat, caller } = state;
  const unsent = draftOf(state, chat.id).text;
  return chat.access !== "unknown" && h("div", { class: "read-only" },
    h("p", { id: "read-only", role: "status" }, whyReadOnly(state)),
    chat.access === "read" && caller?.role === "admin" && stopButton(chat),
    unsent && h("textarea", { readOnly: true, value: unsent, "aria-label": "Your unsent message" }));
}

/** @param {State} state */
function whyReadOnly({ chat: { access, owner }, caller }) {
  const isApprover = caller?.role === "approver";
  if (access === "read") return `This is a session of ${owner}. Only they can write in it.`;
  if (access === "ended") {
    return isApprover && owner !== caller.name
      ? "This session no longer waits for approval. What follows is private to its owner."
      : "This session has been deleted.";
  }
  if (isApprover) return "This session does not wait for approval, so only its owner and admins can read it.";
  return caller?.role === "user" ? "You have no such session." : "There is no such session.";
}
