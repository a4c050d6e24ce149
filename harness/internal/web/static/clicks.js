// A click is meant for what the person saw. So a control takes none until it has been in its place for a while, nor
// the second of a double-click. Keys are not held back: they go to the control that the person has focused.
const controls = "button, a, [type=checkbox], label:has([type=checkbox])";
const settleMillis = 500;
const surveyMillis = 100;

// places holds where each control was last seen, and since when.
const places = new WeakMap();

function placeOf(control) {
  const { x, y, width, height } = control.getBoundingClientRect();
  const box = [x, y, width, height].map(Math.round).join();
  if (places.get(control)?.box !== box) places.set(control, { box, since: performance.now() });
  return places.get(control);
}

function survey() {
  document.querySelectorAll(controls).forEach(placeOf);
}

function ignoreIfHasty(event) {
  const control = event.target.closest(controls);
  const byPointer = event.detail > 0;
  if (!control || !byPointer) return;
  const settled = event.timeStamp - placeOf(control).since >= settleMillis;
  if (settled && event.detail === 1) return;
  event.preventDefault();
  event.stopPropagation();
}

// unsettle treats a control as new, because it now acts on something else.
export function unsettle(control) {
  places.delete(control);
}

export function ignoreHastyClicks() {
  setInterval(survey, surveyMillis);
  window.addEventListener("click", ignoreIfHasty, { capture: true });
}
