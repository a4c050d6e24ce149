// Keeps the end of the conversation in view, unless the person reads further up, and loads earlier turns for them.
import { loadEarlier } from "./follow.js";
import { state } from "./state.js";
import { afterDraw, focus, guarded, updateLive } from "./store.js";

const nearEnd = 40;
const nearStart = 600;
// Less of a card than this is easily missed.
const glimpse = 48;
const openCard = ".card:not(.closed)";

/** @type {HTMLElement | null} */
let scroller = null;
let lastTop = 0;
const resizes = new ResizeObserver(keepUp);
// Content that shrinks and grows again within one frame would otherwise look as if the person had scrolled up.
const changes = new MutationObserver(keepUp);

/** @param {HTMLElement | null} element The scroller as it appears, or null as it goes. */
export function watchScroller(element) {
  resizes.disconnect();
  changes.disconnect();
  scroller = element;
  lastTop = 0;
  if (!element) return;
  for (const observed of [element, ...element.children]) resizes.observe(observed);
  changes.observe(element, { childList: true, subtree: true });
}

function keepUp() {
  if (!scroller) return;
  if (state.chat.isAtEnd) scroller.scrollTop = scroller.scrollHeight;
  onScroll();
}

export function onScroll() {
  if (!scroller) return;
  const { chat } = state;
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  const distance = scrollHeight - scrollTop - clientHeight;
  const hasMovedUp = scrollTop < lastTop && distance > 1;
  const hasMovedDown = scrollTop > lastTop;
  const isAtEnd = !hasMovedUp && (chat.isAtEnd || distance <= (hasMovedDown ? nearEnd : 1));
  lastTop = scrollTop;
  const isCardOutOfView = !isAtEnd && hidesCard(scroller);
  if (isAtEnd !== chat.isAtEnd || isCardOutOfView !== chat.isCardOutOfView) {
    updateLive(() => Object.assign(chat, { isAtEnd, isCardOutOfView }));
  }
  // After a failure, the person asks again with the button.
  if (scrollTop < nearStart && chat.earlier && !chat.isLoadingEarlier && !state.notice) showEarlier();
}

/** @param {Element} view */
function hidesCard(view) {
  const card = view.querySelector(openCard)?.getBoundingClientRect();
  const { top, bottom } = view.getBoundingClientRect();
  return card !== undefined && (card.top > bottom - glimpse || card.bottom < top + glimpse);
}

export const showEarlier = guarded(() => {
  const { chat } = state;
  return loadEarlier(chat, holdPlace, () => state.chat === chat);
});

// holdPlace keeps what the person reads where it is, while turns are added above it.
function holdPlace() {
  const view = scroller;
  if (!view) return;
  const fromEnd = view.scrollHeight - view.scrollTop;
  afterDraw(() => (view.scrollTop = view.scrollHeight - fromEnd));
}

/**
 * A fold that the person opens stays where it is, however long it turns out to be.
 * @param {Event} event
 */
export function onClickInLog({ target }) {
  if (target instanceof Element && target.closest("summary")) updateLive(() => (state.chat.isAtEnd = false));
}

export function goToEnd() {
  updateLive(() => (state.chat.isAtEnd = true));
  afterDraw(keepUp);
}

export function goToCard() {
  const card = scroller?.querySelector(openCard);
  if (!(card instanceof HTMLElement)) return focus("prompt");
  card.scrollIntoView({ block: "center" });
  card.tabIndex = -1;
  return card.focus({ preventScroll: true });
}
