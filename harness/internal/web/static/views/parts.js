// Small views that several pages use.
import { copy } from "../state/clipboard.js";
import { navigate } from "../state/router.js";
import { guarded, setFold } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { icon } from "./icons.js";

/** @import { State } from "../state/state.js" */
/** @import { Child } from "../vendor/preact.js" */

/**
 * visible spells out the characters that would hide or reorder text.
 * @param {string} text
 */
export const visible = (text) =>
  text.replace(/[\p{Cf}\p{Zl}\p{Zp}\u007f-\u009f]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);

/**
 * link is a real link to one of the page's routes. A plain click follows it without loading the page again.
 * @param {{href: string} & Record<string, unknown>} props The href is a result of url() or sessionLink().
 * @param {...Child} children
 */
export function link(props, ...children) {
  /** @param {MouseEvent} event */
  const onClick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
  };
  return h("a", { onClick, ...props }, ...children);
}

/**
 * fold is a details element whose body is drawn only while it is open.
 * @param {State} state
 * @param {{key: string, open?: boolean} & Record<string, unknown>} props Open holds until the person has chosen.
 * @param {Child} summary
 * @param {() => Child} body
 */
export function fold(state, props, summary, body) {
  const open = state.folds.get(props.key) ?? props.open ?? false;
  /** @param {Event} event */
  const onClick = (event) => {
    event.preventDefault();
    setFold(props.key, !open);
  };
  return h("details", { ...props, open }, h("summary", { onClick }, summary), open && h("div", null, body()));
}

/**
 * @param {import("./icons.js").IconName} name
 * @param {string} label
 * @param {Record<string, unknown>} props
 */
export const iconButton = (name, label, props) =>
  h("button", { type: "button", class: "icon-button", "aria-label": label, title: label, ...props }, icon(name));

/**
 * @param {State} state
 * @param {string} key
 * @param {string} label
 * @param {string} text
 */
export function copyButton(state, key, label, text) {
  const props = { class: "icon-button copy", "data-harmless": true, onClick: guarded(() => copy(key, text)) };
  return state.copied === key ? iconButton("check", "Copied", props) : iconButton("copy", label, props);
}
