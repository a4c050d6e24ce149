// The key stays in this tab, under this origin and port.
const stored = "oharness-key";

const unreachable = () => Object.assign(new Error("The harness cannot be reached."), { temporary: true });

// send throws an error with the code of a refusal. It is temporary if a restart of the harness would explain it.
export async function send(method, path, { body, accept = "application/json", bearer = sessionStorage.getItem(stored), signal } = {}) {
  const headers = { Accept: accept, ...(bearer && { Authorization: `Bearer ${bearer}` }), ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? "the harness cannot be reached";
  const temporary = error?.code ? error.code === "shutting_down" : response.status >= 500;
  throw Object.assign(new Error(`${message[0].toUpperCase()}${message.slice(1)}.`), { code: error?.code, temporary });
}

export async function call(method, path, body) {
  const response = await send(method, path, { body });
  if (response.status === 204) return null;
  const text = await response.text().catch(() => {
    throw unreachable();
  });
  return JSON.parse(text);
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

export async function redeem(code) {
  sessionStorage.setItem(stored, (await call("POST", "/web/login", { code })).key);
}

export async function signIn(token) {
  await redeem((await (await send("POST", "/v1/tickets", { bearer: token })).json()).code);
}

// exact keeps a number as it was written where JavaScript would round it, so that a card shows what will run.
const exact = (_, value, context) =>
  typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;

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
