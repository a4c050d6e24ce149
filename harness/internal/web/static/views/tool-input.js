import { h } from "../vendor/preact.js";
import { diff } from "./diff.js";
import { fieldsOf, isBlock, isTarget } from "./fields.js";
import { fold } from "./parts.js";
import { spelled } from "./tool-text.js";

/** @import { State } from "../state/state.js" */
/** @import { Child } from "../vendor/preact.js" */
/** @import { Field } from "./fields.js" */

// A block that is longer than this scrolls by itself, and says so.
const maxShownLines = 12;
const maxShownCharacters = 700;
// A longer text is drawn whole too, but without an element for each line.
const maxDrawnLines = 3000;
// The harness cuts a subject of about this length.
const maxSubject = 1000;

/**
 * An input never changes, and may be large. So its view is made once, and Preact skips it from then on.
 * @type {WeakMap<object, {subject: string, view: Child}>}
 */
const views = new WeakMap();

/**
 * inputView shows every field of a tool's input, and has the JSON one click away.
 * @param {State} state
 * @param {string} key
 * @param {any} input
 * @param {string} [subject] What the harness matches its rules against.
 */
export function inputView(state, key, input, subject = "") {
  let known = views.get(input);
  if (known?.subject !== subject) {
    known = { subject, view: fieldList(withSubject(fieldsOf(input), subject)) };
    if (input instanceof Object) views.set(input, known);
  }
  const exact = () => scrolling("Exact input", spelled(JSON.stringify(input, null, 2)));
  return [known.view, fold(state, { key: `${key}-exact`, class: "exact" }, "Exact input", exact)];
}

/**
 * withSubject adds the subject where no field says the same, as when a path leads elsewhere than it seems to.
 * @param {Field[]} fields
 * @param {string} subject
 */
function withSubject(fields, subject) {
  /** @param {string} text */
  const isShown = (text) => fields.some(({ value }) => value === text);
  const isLong = new TextEncoder().encode(subject).length > maxSubject;
  if (!subject || isLong || isShown(subject) || subject.split("/").every(isShown)) return fields;
  return fields.toSpliced(fields.filter(isTarget).length, 0, { label: "acts on", value: subject, rank: 0 });
}

/** @param {Field[]} fields */
function fieldList(fields) {
  if (fields.length === 0) return h("div", { class: "quiet" }, "The call has no input.");
  return h("dl", { class: "fields" }, fields.map(fieldRow));
}

/** @param {Field} field */
function fieldRow(field) {
  const { label, value, replaces } = field;
  if (replaces !== undefined) return editRow(label, replaces, String(value));
  const json = typeof value === "string" ? "" : JSON.stringify(value);
  if (isBlock(value)) return textRow(label, String(value));
  if (isBlock(json)) return textRow(label, JSON.stringify(value, null, 2));
  const shown = value === "" ? h("i", { class: "quiet" }, "empty") : spelled(json || String(value));
  return h("div", { class: isTarget(field) ? "target" : null },
    h("dt", null, spelled(label)),
    h("dd", { class: json ? "literal" : null }, shown));
}

/**
 * @param {string} label
 * @param {string} text
 */
function textRow(label, text) {
  const lines = text.replace(/\n$/, "").split("\n");
  const body = lines.length > maxDrawnLines
    ? spelled(text)
    : lines.map((line) => h("span", { class: "line" }, spelled(line), "\n"));
  const size = lines.length > 1 ? `${lines.length.toLocaleString()} lines` : `${text.length} characters`;
  return blockRow(label, size, lines.length > maxShownLines || text.length > maxShownCharacters, body);
}

/**
 * @param {string} label
 * @param {string} before
 * @param {string} after
 */
function editRow(label, before, after) {
  const lines = diff(before, after);
  /** @param {string} wanted */
  const count = (wanted) => lines.filter(({ mark }) => mark === wanted).length;
  const tags = { " ": "span", "-": "del", "+": "ins" };
  const body = lines.length > maxDrawnLines
    ? spelled(lines.map(({ mark, text }) => `${mark} ${text}`).join("\n"))
    : lines.map(({ mark, text }) => h(tags[mark], { class: "change" }, `${mark} `, spelled(text), "\n"));
  const isLong = lines.length > maxShownLines || before.length + after.length > maxShownCharacters;
  return blockRow(label, `${count("-")} removed, ${count("+")} added`, isLong, body);
}

/**
 * @param {string} label
 * @param {string} size
 * @param {boolean} isLong
 * @param {Child} body
 */
function blockRow(label, size, isLong, body) {
  return h("div", { class: "block" },
    h("dt", null, h("span", null, spelled(label)), h("small", null, isLong ? `${size}; scroll to read all` : size)),
    h("dd", null, isLong ? scrolling(label, body) : h("pre", null, body)));
}

/**
 * scrolling is a block of limited height, which the keyboard can reach.
 * @param {string} label
 * @param {Child} body
 */
export const scrolling = (label, body) =>
  h("pre", { class: "scrolling", tabIndex: 0, role: "group", "aria-label": label }, body);
