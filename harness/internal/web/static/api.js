import { key } from "./credential.js";

const unreachable = () => Object.assign(new Error("The harness cannot be reached."), { temporary: true });

// sentence leaves a caller's name at the start as it is, since letter case counts there.
const sentence = (message) => `${/^(user|key):/.test(message) ? message[0] : message[0].toUpperCase()}${message.slice(1)}.`;

// send throws an error with the code of a refusal. It is temporary if a restart of the harness would explain it.
export async function send(method, path, { body, accept = "application/json", bearer = key, signal } = {}) {
  const headers = { Accept: accept, ...(bearer && { Authorization: `Bearer ${bearer}` }), ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? "the harness cannot be reached";
  const temporary = error?.code ? error.code === "shutting_down" : response.status >= 500;
  throw Object.assign(new Error(sentence(message)), { code: error?.code, temporary });
}

export async function call(method, path, body, reviver) {
  const response = await send(method, path, { body });
  if (response.status === 204) return null;
  const text = await response.text().catch(() => {
    throw unreachable();
  });
  return JSON.parse(text, reviver);
}

export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

// repeat makes a request until the harness has answered it, or until it is no longer wanted. The request is told whether
// it is a repeat, since an earlier one may have arrived.
export async function repeat(request, wanted = () => true) {
  for (let attempt = 0; wanted(); attempt++) {
    try {
      return await request(attempt > 0);
    } catch (error) {
      if (!error.temporary) throw error;
    }
    await sleep(Math.min(250 * 2 ** attempt, 2000));
  }
}

export const sessionPath = (id) => `/v1/sessions/${encodeURIComponent(id)}`;

export const get = (path) => call("GET", path);

// exact keeps a number as it was written where JavaScript would round it, so that a card shows what will run.
const exact = (_, value, context) =>
  typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;

// openQuestions returns the first pages of the open questions, and whether there are more.
export async function openQuestions({ session = "", pages = 1 }) {
  const items = [];
  let cursor = "";
  for (let read = 0; read < pages && cursor !== undefined; read++) {
    const page = await call("GET", `/v1/interactions?${new URLSearchParams({ session, cursor })}`, undefined, exact);
    items.push(...page.items);
    cursor = page.next;
  }
  return { items, more: cursor !== undefined };
}

// events yields a session's events after a cursor, in batches, until the connection ends.
export async function* events(session, cursor, signal) {
  const path = `${sessionPath(session)}/events?cursor=${encodeURIComponent(cursor)}`;
  const reader = (await send("GET", path, { accept: "text/event-stream", signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  yield [];
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6), exact));
  }
}
