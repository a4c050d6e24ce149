import { call, sleep } from "./api.js";

// This is the one place where text becomes HTML, and the harness has made that HTML inert.
const policy = window.trustedTypes?.createPolicy("markdown", { createHTML: (html) => html }) ?? { createHTML: (html) => html };
const maxBatch = 150_000;
const waiting = new Map();
let rendering = false;

// show sets an element's content. Text that grows is rendered again as often as the harness keeps up.
export function show(element, text) {
  if (!element.dataset.rendered || text.length > maxBatch) element.textContent = text;
  if (text.length > maxBatch) {
    delete element.dataset.rendered;
    waiting.delete(element);
  } else {
    waiting.set(element, text);
  }
  if (!rendering) render();
}

async function render() {
  rendering = true;
  while (waiting.size) {
    await sleep(40);
    let size = 0;
    const batch = [...waiting].filter(([, text]) => (size += text.length) <= maxBatch);
    batch.forEach(([element]) => waiting.delete(element));
    const reply = await call("POST", "/web/markdown", { items: batch.map(([, text]) => text) }).catch((error) => ({ error }));
    batch.forEach(([element, text], i) => {
      if (reply.error) {
        element.textContent = waiting.get(element) ?? text;
        delete element.dataset.rendered;
        // The last reply before a restart is often complete only as the harness exits.
        if (reply.error.temporary && !waiting.has(element)) waiting.set(element, text);
        return;
      }
      element.innerHTML = policy.createHTML(reply.items[i]);
      element.dataset.rendered = "true";
      element.querySelectorAll("a").forEach((a) => Object.assign(a, { target: "_blank", rel: "noopener noreferrer", title: a.href }));
    });
    if (reply.error?.temporary) await sleep(1000);
  }
  rendering = false;
}
