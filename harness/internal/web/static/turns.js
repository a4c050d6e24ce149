// The requests that start and end turns. Each may be repeated. Each also works on a release that has no durable turns,
// because a harness can be rolled back under an open page.
import { call, get, send, sessionPath } from "./api.js";

const turnPath = (session, id) => `${sessionPath(session)}/turns/${encodeURIComponent(id)}`;

// newID does without crypto.randomUUID, which a page on plain HTTP does not have.
export function newID(prefix) {
  const digits = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  return `${prefix}_${digits.join("")}`;
}

// createSession returns the session, which has another id if the harness does not take the caller's.
export async function createSession(id, settings) {
  try {
    return await call("PUT", sessionPath(id), settings);
  } catch (error) {
    if (error.code !== "method_not_allowed") throw error;
    return call("POST", "/v1/sessions", settings);
  }
}

export async function submitTurn(session, id, text, isRepeat) {
  const body = { text, interactive: true };
  try {
    await call("PUT", turnPath(session, id), body);
  } catch (error) {
    if (error.code !== "not_found") throw error;
    const ranBeforeRollback = isRepeat && (await hasStarted(session, id));
    if (!ranBeforeRollback) await postTurn(session, body);
  }
}

async function hasStarted(session, id) {
  for (let cursor = ""; cursor !== undefined; ) {
    const { items, next } = await get(`${sessionPath(session)}/events?limit=500&cursor=${encodeURIComponent(cursor)}`);
    if (items.some((event) => event.turnId === id)) return true;
    cursor = next;
  }
  return false;
}

// postTurn has no id by which the harness could tell a repeat, so a failure is final unless the harness itself refused.
async function postTurn(session, body) {
  try {
    const accepted = await send("POST", `${sessionPath(session)}/turns`, { body, accept: "text/event-stream" });
    accepted.body.cancel(); // The turn outlives its request.
  } catch (error) {
    if (error.code) throw error;
    throw new Error("The harness did not confirm the message. Send it again if it does not appear.");
  }
}

// cancelTurn reports whether the harness knows the turn by its id.
export async function cancelTurn(session, id) {
  try {
    await call("POST", `${turnPath(session, id)}/cancel`);
    return true;
  } catch (error) {
    if (error.code !== "not_found") throw error;
    return false;
  }
}

// stopTurn names the turn where it can, so that a repeat does not stop the next one.
export async function stopTurn(session, id) {
  const known = await cancelTurn(session, id);
  if (!known) await call("POST", `${sessionPath(session)}/cancel`);
}

export async function queuedTurns(session) {
  const turns = [];
  try {
    for (let cursor = ""; cursor !== undefined; ) {
      const { items, next } = await get(`${sessionPath(session)}/turns?unfinished=true&cursor=${encodeURIComponent(cursor)}`);
      turns.push(...items);
      cursor = next;
    }
  } catch (error) {
    if (error.code !== "method_not_allowed") throw error;
  }
  return turns.filter((turn) => turn.state === "queued");
}
