import { h } from "../vendor/preact.js";
import { memo } from "./memo.js";
import { copyButton } from "./parts.js";

/** @import { State } from "../state/state.js" */
/** @import { Markup, Reply } from "../state/types.js" */
/** @import { Child } from "../vendor/preact.js" */

/**
 * @param {State} state
 * @param {Reply} reply
 */
export function markdown(state, { key, text, rendered }) {
  if (!rendered) return h("div", { class: "markdown plain" }, text);
  return memo(key, [rendered, state.copied], () => h("div", { class: "markdown" }, nodes(state, key, rendered.markup)));
}

/**
 * @param {State} state
 * @param {string} key
 * @param {Markup[]} markup
 * @returns {Child}
 */
const nodes = (state, key, markup) => markup.map((child, i) => node(state, `${key}.${i}`, child));

/**
 * @param {State} state
 * @param {string} key
 * @param {Markup} markup
 */
function node(state, key, markup) {
  if (typeof markup === "string") return markup;
  const { tag, attributes } = markup;
  const children = nodes(state, key, markup.children);
  switch (tag) {
    case "a":
      return h("a", { ...attributes, target: "_blank", rel: "noopener noreferrer", title: attributes.href }, children);
    case "pre":
      return h("div", { class: "code" },
        h("div", { class: "code-head" },
          h("span", null, languageOf(markup.children[0])),
          copyButton(state, key, "Copy the code", textOf(markup).replace(/\n$/, ""))),
        h("pre", { tabIndex: 0 }, children));
    case "table":
      return h("div", { class: "table", tabIndex: 0 }, h("table", null, children));
    default:
      return h(tag, attributes, children);
  }
}

/**
 * @param {Markup} markup
 * @returns {string}
 */
const textOf = (markup) => (typeof markup === "string" ? markup : markup.children.map(textOf).join(""));

/** @param {Markup} [code] */
const languageOf = (code) => (typeof code === "object" ? code.attributes.class?.replace("language-", "") : "");
