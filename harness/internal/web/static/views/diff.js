/** @typedef {{mark: " " | "-" | "+", text: string}} DiffLine */

// Beyond this many pairs of lines, the changed part is shown as removed and added whole.
const maxPairs = 1_000_000;

/**
 * diff returns every line of both texts, in order. None is left out, however long they are.
 * @param {string} before
 * @param {string} after
 * @returns {DiffLine[]}
 */
export function diff(before, after) {
  const old = before ? before.split("\n") : [];
  const next = after ? after.split("\n") : [];
  const shorter = Math.min(old.length, next.length);
  let head = 0;
  while (head < shorter && old[head] === next[head]) head++;
  let tail = 0;
  while (head + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  return [
    ...marked(" ", old.slice(0, head)),
    ...align(old.slice(head, old.length - tail), next.slice(head, next.length - tail)),
    ...marked(" ", old.slice(old.length - tail)),
  ];
}

/**
 * @param {DiffLine["mark"]} mark
 * @param {string[]} lines
 */
const marked = (mark, lines) => lines.map((text) => ({ mark, text }));

/**
 * align keeps the longest common subsequence of lines.
 * @param {string[]} old
 * @param {string[]} next
 */
function align(old, next) {
  const pairs = old.length * next.length;
  if (pairs === 0 || pairs > maxPairs) return [...marked("-", old), ...marked("+", next)];
  // common[i][j] is the length of that subsequence from old[i] and next[j] on.
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(next.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = next.length - 1; j >= 0; j--) {
      common[i][j] = old[i] === next[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {DiffLine[]} */
  const lines = [];
  let i = 0;
  let j = 0;
  while (i < old.length && j < next.length) {
    if (old[i] === next[j]) {
      lines.push({ mark: " ", text: old[i++] });
      j++;
    } else if (common[i + 1][j] >= common[i][j + 1]) {
      lines.push({ mark: "-", text: old[i++] });
    } else {
      lines.push({ mark: "+", text: next[j++] });
    }
  }
  return [...lines, ...marked("-", old.slice(i)), ...marked("+", next.slice(j))];
}
