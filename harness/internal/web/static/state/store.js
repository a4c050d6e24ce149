import { state } from "./state.js";

let draw = () => {};
let isScheduled = false;
/** @type {(() => void)[]} */
let effects = [];

// epoch counts the updates after which ended turns must be drawn again.
export let epoch = 0;

/** @param {() => void} drawPage */
export function drawWith(drawPage) {
  draw = drawPage;
  update();
}

/**
 * update changes the state. The page is drawn before the browser handles the next event.
 * @param {() => unknown} [change]
 */
export function update(change) {
  epoch++;
  updateLive(change);
}

/**
 * updateLive is for frequent changes that no ended turn shows, such as typing and streaming.
 * @param {() => unknown} [change]
 */
export function updateLive(change) {
  change?.();
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    const due = effects;
    effects = [];
    const focused = document.activeElement;
    draw();
    if (focused && focused !== document.body && !focused.checkVisibility()) rescueFocus();
    for (const effect of due) effect();
  });
}

export const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

// rescueFocus is for a focused control that has gone. The keyboard would otherwise start again at the top.
function rescueFocus() {
  // On a touch screen, the message box would bring up the keyboard.
  const prompt = isTouchScreen() ? null : document.getElementById("prompt");
  (prompt ?? document.getElementById("last-answer") ?? document.getElementById("main"))?.focus({ preventScroll: true });
}

/** @param {() => void} effect */
export function afterDraw(effect) {
  updateLive(() => effects.push(effect));
}

/**
 * focus moves the focus to an element, once the page has been drawn.
 * @param {string} id
 */
export function focus(id) {
  afterDraw(() => document.getElementById(id)?.focus({ preventScroll: true }));
}

export function notify(text = "") {
  if (state.notice !== text) updateLive(() => (state.notice = text));
}

/** @param {string} text */
export function announce(text) {
  updateLive(() => (state.announcement = text));
}

/**
 * guarded returns an event handler that shows the failure of its action.
 * @param {(event: any) => unknown} action
 * @returns {(event?: Event) => Promise<void>}
 */
export const guarded = (action) => async (event) => {
  event?.preventDefault();
  try {
    notify();
    await action(event);
  } catch (error) {
    notify(/** @type {Error} */ (error).message);
  }
};

/**
 * @param {string} key
 * @param {boolean} isOpen
 */
export function setFold(key, isOpen) {
  update(() => state.folds.set(key, isOpen));
}
