// A click is meant for what the person saw. So a control takes none until it has been in its place for a while, nor
// the second of a double-click. Keys are not held back: they go to the control that the person has focused.
// A control with data-harmless takes every click, since one by mistake costs nothing.
const controls = ":is(button, a, [type=checkbox], label:has([type=checkbox])):not([data-harmless])";
const settleMillis = 500;
const surveyMillis = 100;

/**
 * places holds where each control was last seen, and since when.
 * @type {WeakMap<Element, {box: string, since: number}>}
 */
const places = new WeakMap();

/** @param {Element} control */
function settledSince(control) {
  const { x, y, width, height } = control.getBoundingClientRect();
  // A control whose data-target changes counts as new, because it now acts on something else.
  const box = [x, y, width, height].map(Math.round).join() + control.getAttribute("data-target");
  const place = places.get(control);
  if (place?.box === box) return place.since;
  const since = performance.now();
  places.set(control, { box, since });
  return since;
}

function survey() {
  if (!document.hidden) document.querySelectorAll(controls).forEach(settledSince);
}

/** @param {MouseEvent} event */
function ignoreIfHasty(event) {
  const control = /** @type {Element} */ (event.target).closest(controls);
  const byPointer = event.detail > 0;
  if (!control || !byPointer) return;
  const settled = event.timeStamp - settledSince(control) >= settleMillis;
  if (settled && event.detail === 1) return;
  event.preventDefault();
  event.stopPropagation();
}

export function ignoreHastyClicks() {
  setInterval(survey, surveyMillis);
  addEventListener("click", ignoreIfHasty, { capture: true });
}
