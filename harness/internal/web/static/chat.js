import { call, events, get, send, sessionPath } from "./api.js";
import { byID, el, guarded, notify } from "./dom.js";
import { Settings } from "./settings.js";
import { Transcript } from "./transcript.js";

// session is null until the first message of a new one is sent.
let session = null;
let settings;
let transcript;
let following = new AbortController();

export async function showChat(main) {
  main.className = "chat";
  main.replaceChildren(byID("chat").content.cloneNode(true));
  byID("composer").onsubmit = guarded(submit);
  byID("stop").onclick = guarded(() => call("POST", `${sessionPath(session)}/cancel`));
  byID("new").onclick = guarded(() => go(null));
  byID("toggle").onclick = () => byID("toggle").setAttribute("aria-expanded", byID("toggle").ariaExpanded !== "true");
  byID("prompt").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!transcript.busy) byID("send").click();
  };
  // A handler that returns false cancels its key, so this one returns nothing.
  document.onkeydown = (event) => {
    if (event.key === "Escape" && !event.isComposing && transcript.busy) byID("stop").click();
  };
  window.onpopstate = guarded(load);
  stickToEnd(byID("scroller"), byID("log"));
  await load();
}

function stickToEnd(scroller, content) {
  let stuck = true;
  let top = 0;
  scroller.onscroll = () => {
    stuck = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40 || (stuck && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  };
  new ResizeObserver(() => stuck && scroller.scrollTo(0, scroller.scrollHeight)).observe(content);
}

function go(id) {
  history.pushState(null, "", id ? `/?session=${encodeURIComponent(id)}` : "/");
  return load();
}

async function load() {
  following.abort();
  following = new AbortController();
  session = new URLSearchParams(location.search).get("session");
  settings = new Settings(session, following.signal, settings?.shown);
  transcript = new Transcript(byID("log"));
  byID("toggle").setAttribute("aria-expanded", false);
  byID("prompt").focus();
  refresh();
  if (session) follow(session, transcript, following.signal);
  await listSessions();
}

async function listSessions(cursor = "") {
  const { items, next } = await get(`/v1/sessions?cursor=${encodeURIComponent(cursor)}`);
  const rows = items.map(({ id, title }) => {
    const remove = guarded(async () => {
      if (!confirm(`Delete "${title || "Untitled"}" for good?`)) return;
      await call("DELETE", sessionPath(id));
      await (id === session ? go(null) : listSessions());
    });
    return el("div", { className: "session" },
      el("a", { href: `/?session=${encodeURIComponent(id)}`, ariaCurrent: id === session ? "page" : null, onclick: guarded(() => go(id)) }, title || "Untitled"),
      el("button", { ariaLabel: `Delete ${title}`, title: "Delete", onclick: remove }, "×"));
  });
  if (next) rows.push(el("button", { onclick: guarded((event) => (event.target.remove(), listSessions(next))) }, "Older"));
  byID("sessions")[cursor ? "append" : "replaceChildren"](...rows);
}

// sessionToSendTo returns the session on show, or a new one, once it is sure to run as the controls say.
async function sessionToSendTo() {
  const existing = session;
  const agreed = await settings.confirm();
  if (!agreed) throw new Error("The message was not sent. Check the model and plan mode, and send it again.");
  if (existing) return existing;
  const { id } = await call("POST", "/v1/sessions", agreed);
  await go(id);
  return id;
}

async function submit() {
  const prompt = byID("prompt");
  const text = prompt.value;
  if (!text.trim() || byID("send").disabled) return;
  prompt.focus();
  byID("send").disabled = true;
  try {
    const id = await sessionToSendTo();
    // The turn outlives this request, and follow draws it. The text stays in its box until the harness has it.
    const body = { text, interactive: true };
    const accepted = await send("POST", `${sessionPath(id)}/turns`, { body, accept: "text/event-stream" });
    accepted.body.cancel();
    if (prompt.value.startsWith(text)) prompt.value = prompt.value.slice(text.length);
  } finally {
    byID("send").disabled = false;
  }
  await listSessions();
}

// follow resumes from the last event whenever the connection breaks, as it does in a rollout.
async function follow(id, drawn, signal) {
  for (let cursor = "", lost = false; !signal.aborted; lost = true) {
    try {
      for await (const batch of events(id, cursor, signal)) {
        if (lost) notify();
        lost = false;
        for (const event of batch) drawn.add(event);
        cursor = batch.at(-1)?.id ?? cursor;
        refresh();
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error.code === "unauthorized") return location.reload();
      if (error.code) return notify(error.message);
    }
    notify("The connection was lost. Reconnecting…");
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

function refresh() {
  const { input, output } = transcript.tokens;
  byID("usage").textContent = input ? `${input.toLocaleString()} tokens in, ${output.toLocaleString()} out` : "";
  if (!transcript.busy && document.activeElement === byID("stop")) byID("prompt").focus();
  byID("stop").hidden = !transcript.busy;
  byID("send").hidden = transcript.busy;
}
