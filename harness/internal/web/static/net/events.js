import { call, codeOf, exact, send, sessionPath } from "./api.js";

/** @import { History, SessionEvent } from "../state/types.js" */

const turnsInPage = 20;

/**
 * @param {string} session
 * @param {string} cursor
 */
const eventsPath = (session, cursor) => `${sessionPath(session)}/events?cursor=${encodeURIComponent(cursor)}`;

/**
 * readHistory returns the last turns, or those before a cursor. A release without that route gives an empty page,
 * which is then followed from the session's beginning.
 * @param {string} session
 * @returns {Promise<History>}
 */
export async function readHistory(session, before = "") {
  const query = new URLSearchParams({ turns: String(turnsInPage), before });
  try {
    return await call("GET", `${sessionPath(session)}/history?${query}`, undefined, exact);
  } catch (error) {
    if (before || codeOf(error) !== "not_found") throw error;
    return { items: [], cursor: "", usage: { inputTokens: 0, outputTokens: 0 } };
  }
}

/**
 * streamEvents yields a session's events after a cursor, in batches, until the connection ends.
 * @param {string} session
 * @param {string} cursor
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<SessionEvent[]>}
 */
export async function* streamEvents(session, cursor, signal) {
  const { body } = await send("GET", eventsPath(session, cursor), { accept: "text/event-stream", signal });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  yield [];
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6), exact));
  }
}

/**
 * storedEvents yields the events that have been stored after a cursor, page by page.
 * @param {string} session
 * @param {string} cursor
 * @returns {AsyncGenerator<SessionEvent[]>}
 */
export async function* storedEvents(session, cursor) {
  for (let next = cursor; next !== undefined; ) {
    const page = await call("GET", `${eventsPath(session, next)}&limit=500`, undefined, exact);
    yield page.items;
    next = page.next;
  }
}
