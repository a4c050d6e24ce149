import { call } from "./api.js";

/** @import { Markup } from "../state/types.js" */

// This is the one place where text is read as HTML, and the harness has made that HTML inert.
const asItIs = { createHTML: (/** @type {string} */ html) => html };
const policy = /** @type {any} */ (window).trustedTypes?.createPolicy("markdown", asItIs) ?? asItIs;
const keptAttributes = ["href", "align", "start", "class"];

/**
 * @param {string[]} texts
 * @returns {Promise<Markup[][]>}
 */
export async function renderMarkdown(texts) {
  const { items } = await call("POST", "/web/markdown", { items: texts });
  return items.map((/** @type {string} */ html) =>
    markupIn(new DOMParser().parseFromString(policy.createHTML(html), "text/html").body));
}

/**
 * @param {Element} parent
 * @returns {Markup[]}
 */
function markupIn(parent) {
  return [...parent.childNodes].map((node) => {
    if (!(node instanceof Element)) return node.textContent ?? "";
    const kept = [...node.attributes].filter(({ name }) => keptAttributes.includes(name));
    const attributes = Object.fromEntries(kept.map(({ name, value }) => [name, value]));
    return { tag: node.localName, attributes, children: markupIn(node) };
  });
}
