// The requests that start and end turns. Each may be repeated. Each also works on a release that has no durable turns,
// because a harness can be rolled back under an open page.
import { call, codeOf, get, send, sessionPath } from "./api.js";

/** @import { Session, SessionEvent, TurnStatus } from "../state/types.js" */

/**
 * @param {string} session
 * @param {string} id
 */
const turnPath = (session, id) => `${sessionPath(session)}/turns/${encodeURIComponent(id)}`;

/**
 * newID does without crypto.randomUUID, which a page on plain HTTP does not have.
 * @param {string} prefix
 */
export function newID(prefix) {
  const digits = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  return `${prefix}_${digits.join("")}`;
}

/**
 * createSession returns the session, which has another id if the harness does not take the caller's.
 * @param {string} id
 * @param {object} settings
 * @returns {Promise<Session>}
 */
export async function createSession(id, settings) {
  try {
    return await call("PUT", sessionPath(id), settings);
  } catch (error) {
    if (codeOf(error) !== "method_not_allowed") throw error;
    return call("POST", "/v1/sessions", settings);
  }
}

/**
 * turnRequest leaves the type of a file to its content, since browsers guess it from the name.
 * @param {string} text
 * @param {File[]} files
 */
export async function turnRequest(text, files) {
  const attachments = await Promise.all(files.map(async (file) => ({ name: file.name, data: await base64Of(file) })));
  return { text, interactive: true, attachments: files.length ? attachments : undefined };
}

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1) ?? "");
    reader.onerror = () => reject(new Error(`"${file.name}" could not be read. Remove it, and attach it again.`));
    reader.readAsDataURL(file);
  });
}

/**
 * @param {string} session
 * @param {string} id
 * @param {object} body
 * @param {boolean} isRepeat
 */
export async function submitTurn(session, id, body, isRepeat) {
  try {
    await call("PUT", turnPath(session, id), body);
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
    const ranBeforeRollback = isRepeat && (await hasStarted(session, id));
    if (!ranBeforeRollback) await postTurn(session, body);
  }
}

/**
 * @param {string} session
 * @param {string} id
 */
async function hasStarted(session, id) {
  for (let cursor = ""; cursor !== undefined; ) {
    const { items, next } = await get(`${sessionPath(session)}/events?limit=500&cursor=${encodeURIComponent(cursor)}`);
    if (items.some((/** @type {SessionEvent} */ event) => event.turnId === id)) return true;
    cursor = next;
  }
  return false;
}

/**
 * postTurn has no id by which the harness could tell a repeat, so a failure is final unless the harness refused.
 * @param {string} session
 * @param {object} body
 */
async function postTurn(session, body) {
  try {
    const accepted = await send("POST", `${sessionPath(session)}/turns`, { body, accept: "text/event-stream" });
    accepted.body?.cancel(); // The turn outlives its request.
  } catch (error) {
    if (codeOf(error)) throw error;
    throw new Error("The harness did not confirm the message. Send it again if it does not appear.", { cause: error });
  }
}

/**
 * cancelTurn reports whether the harness knows the turn by its id.
 * @param {string} session
 * @param {string} id
 */
export async function cancelTurn(session, id) {
  try {
    await call("POST", `${turnPath(session, id)}/cancel`);
    return true;
  } catch (error) {
    if (codeOf(error) !== "not_found") throw error;
    return false;
  }
}

/**
 * stopTurn names the turn where it can, so that a repeat does not stop the next one.
 * @param {string} session
 * @param {string} id
 */
export async function stopTurn(session, id) {
  const known = await cancelTurn(session, id);
  if (!known) await call("POST", `${sessionPath(session)}/cancel`);
}

/** @param {string} session */
export async function queuedTurns(session) {
  /** @type {TurnStatus[]} */
  const turns = [];
  try {
    for (let cursor = ""; cursor !== undefined; ) {
      const page = await get(`${sessionPath(session)}/turns?unfinished=true&cursor=${encodeURIComponent(cursor)}`);
      turns.push(...page.items);
      cursor = page.next;
    }
  } catch (error) {
    if (codeOf(error) !== "method_not_allowed") throw error;
  }
  return turns.filter((turn) => turn.state === "queued");
}
