// Returns the faults of the page as it is now, once it has come to rest.
async (minTarget, onlyColours) => {
  const nextFrame = () => new Promise(requestAnimationFrame);
  await nextFrame();
  await nextFrame();
  const ending = document.getAnimations().filter((animation) => animation.effect.getComputedTiming().endTime < 2000);
  await Promise.allSettled(ending.map((animation) => animation.finished));

  const only = onlyColours ? { runOnly: ["color-contrast"] } : {};
  const { violations } = await axe.run(document, { resultTypes: ["violations"], preload: false, ...only });
  const faults = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
  if (onlyColours) return faults;

  const describe = (element) => element.outerHTML.slice(0, 100);
  const visible = (selector) => [...document.querySelectorAll(selector)]
    .filter((element) => element.checkVisibility({ visibilityProperty: true }) && !element.closest("[inert]"));

  for (const element of visible("*")) {
    const scrolls = element.matches("html, body") || /auto|scroll/.test(getComputedStyle(element).overflowX);
    const mayScroll = element.matches("pre, code, table, textarea, :has(> table:only-child)");
    if (scrolls && !mayScroll && element.scrollWidth > element.clientWidth + 1) {
      faults.push(`scrolls sideways: ${describe(element)}`);
    }
  }

  for (const control of visible("a[href], button, input, select, summary, textarea")) {
    const isInSentence = getComputedStyle(control).display === "inline";
    const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
    const isForScreenReaders = width <= 1 || height <= 1;
    if (!isInSentence && !isForScreenReaders && Math.round(Math.min(width, height)) < minTarget) {
      faults.push(`is only ${Math.round(width)} by ${Math.round(height)} px: ${describe(control)}`);
    }
  }
  return faults;
}
