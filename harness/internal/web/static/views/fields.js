// How a tool's input is put in order for a person. Only names of fields count, so this serves any tool.

/**
 * @typedef {object} Field
 * @property {string} label
 * @property {unknown} value
 * @property {string} [replaces] The text in whose place the value goes, if the field is an edit.
 * @property {number} rank The lowest is shown first.
 */

// These names say what a call acts on, the most telling first.
const targetNames = [
  /^(command|cmd|script|sql)$/,
  /^(to|(extra)?recipients?(emails?)?|toemails?|channel(id)?)$/,
  /^b?cc$/,
  /^((file)?paths?|file(name)?|source|destination|url|uri)$/,
  /^(name|namespace|repo|pattern|query)$/,
];
const plainRank = targetNames.length;
const blockRank = plainRank + 1;
const maxInline = 160;
// What is nested deeper, or has more members, is shown as JSON.
const maxDepth = 3;
const maxMembers = 50;

/** @param {unknown} value */
export const isBlock = (value) => typeof value === "string" && (value.includes("\n") || value.length > maxInline);

/** @param {Field} field */
export const isTarget = ({ rank }) => rank < plainRank;

/**
 * @param {any} value
 * @returns {value is Record<string, unknown>}
 */
const isNested = (value) =>
  typeof value === "object" && value !== null && !(/** @type {any} */ (JSON).isRawJSON?.(value));

/**
 * fieldsOf returns all of an input: what it acts on, then the short values, then the long ones.
 * @param {unknown} input
 * @returns {Field[]}
 */
export function fieldsOf(input) {
  if (!isNested(input)) return [{ label: "input", value: input, rank: plainRank }];
  return flatten(input, "", 0).sort((a, b) => a.rank - b.rank);
}

/**
 * @param {Record<string, unknown>} object
 * @param {string} prefix
 * @param {number} depth
 * @returns {Field[]}
 */
function flatten(object, prefix, depth) {
  const edit = Object.keys(object).find((name) =>
    /^old(_?(str|string|text))?$/i.test(name) && newName(name) !== name &&
    typeof object[name] === "string" && typeof object[newName(name)] === "string");
  return Object.entries(object).flatMap(([name, value]) => {
    const label = prefix + name;
    if (edit && name === newName(edit)) return [];
    if (name === edit) {
      const change = { value: object[newName(name)], replaces: String(value) };
      return [{ label: `${label} → ${newName(name)}`, ...change, rank: blockRank }];
    }
    if (depth < maxDepth && hasFields(value)) {
      // A connector's tool has its own input in "arguments".
      const isWrapper = label === "arguments" && !Object.keys(value).some((inner) => Object.hasOwn(object, inner));
      return flatten(value, isWrapper ? "" : `${label}.`, depth + 1);
    }
    return [{ label, value, rank: rankOf(name, value) }];
  });
}

/** @param {string} oldName */
const newName = (oldName) => oldName.replace(/^old/, "new");

/**
 * hasFields is false for a list of short values, which reads better in one line.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function hasFields(value) {
  const members = isNested(value) ? Object.values(value) : [];
  if (members.length === 0 || members.length > maxMembers) return false;
  return !Array.isArray(value) || members.some((member) => isNested(member) || isBlock(member));
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function rankOf(name, value) {
  const plainName = name.toLowerCase().replace(/[_-]/g, "");
  const rank = targetNames.findIndex((pattern) => pattern.test(plainName));
  if (rank >= 0) return rank;
  return isBlock(value) ? blockRank : plainRank;
}

/**
 * targetOf says in one line what a call acts on.
 * @param {unknown} input
 * @param {string} [subject] What the harness matches its rules against.
 */
export function targetOf(input, subject = "") {
  const [first] = fieldsOf(input);
  const isTelling = first && (isTarget(first) || (!subject && typeof first.value === "string"));
  const value = isTelling ? first.value : subject;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const [line] = text.slice(0, maxInline).split("\n");
  return line === text ? line : `${line} …`;
}
