// Text that a tool gets or writes. Nothing in it can hide, move or colour other text.
import { h } from "../vendor/preact.js";

/** @import { Child } from "../vendor/preact.js" */

// All that has no shape of its own, but for the tab and the line feed.
const unseen = /((?:(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]){1,1000})/u;
// More of them than this are still spelled out, but not marked.
const maxMarks = 500;

/** @param {string} run */
const codesOf = (run) => [...run].map((c) => (c === "\r" ? "\\r" : `\\u{${c.codePointAt(0)?.toString(16)}}`)).join("");

/**
 * spelled shows the characters that cannot be seen by their codes, marked so that they differ from typed codes.
 * @param {string} text
 * @returns {Child}
 */
export function spelled(text) {
  const parts = text.split(unseen).map((part, i) => (i % 2 ? codesOf(part) : part));
  if (parts.length === 1 || parts.length > 2 * maxMarks) return parts.join("");
  return parts.map((part, i) => (i % 2 ? h("span", { class: "code-point" }, part) : part));
}

// eslint-disable-next-line no-control-regex -- These are a terminal's sequences: CSI, OSC and the choice of a font.
const escapes = /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])/g;

/**
 * withoutTerminalCodes drops colours and moves of the cursor, and keeps the last state of a line that was redrawn.
 * @param {string} output
 */
export function withoutTerminalCodes(output) {
  const lines = output.replace(escapes, "").split("\n");
  return lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}
