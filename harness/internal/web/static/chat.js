import { call, events, get, repeat, sessionPath, sleep } from "./api.js";
import { unsettle } from "./clicks.js";
import { byID, el, guarded, notify } from "./dom.js";
import { Outbox } from "./outbox.js";
import { Queue } from "./queue.js";
import { Settings } from "./settings.js";
import { Transcript } from "./transcript.js";
import { stopTurn } from "./turns.js";

// shown is the conversation on the page. Its session is null until the first message of a new one is sent.
let shown;
let following = new AbortController();
let listings = 0;

const outbox = new Outbox({
  sessionCreated(conversation) {
    if (conversation === shown) go(conversation.session).catch((error) => notify(error.message));
  },
  async delivered() {
    listSessions().catch(() => {}); // It is only to show a new session's title.
    await shown.queue.read();
  },
  refused(texts, error) {
    byID("prompt").value = [...texts, byID("prompt").value].filter(Boolean).join("\n");
    notify(error.message);
  },
  changed: refresh,
});

export async function showChat(main) {
  main.className = "chat";
  main.replaceChildren(byID("chat").content.cloneNode(true));
  byID("composer").onsubmit = guarded(submit);
  byID("stop").onclick = guarded(() => stop(shown));
  byID("new").onclick = guarded(() => go(null));
  byID("toggle").onclick = () => byID("toggle").setAttribute("aria-expanded", byID("toggle").ariaExpanded !== "true");
  byID("prompt").oninput = refresh;
  byID("prompt").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    byID("send").click();
  };
  // A handler that returns false cancels its key, so this one returns nothing.
  document.onkeydown = (event) => {
    // A key that is held down would stop the queued turns too.
    if (event.key === "Escape" && !event.isComposing && !event.repeat) byID("stop").click();
  };
  window.onbeforeunload = (event) => {
    if (outbox.messages.some(({ id }) => !shown.transcript.started.has(id))) event.preventDefault();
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
  const resizes = new ResizeObserver(() => stuck && scroller.scrollTo(0, scroller.scrollHeight));
  resizes.observe(content);
  resizes.observe(scroller);
}

function go(id) {
  history.pushState(null, "", id ? `/?session=${encodeURIComponent(id)}` : "/");
  return load();
}

async function load() {
  following.abort();
  following = new AbortController();
  const session = new URLSearchParams(location.search).get("session");
  const settings = new Settings(session, following.signal, shown?.settings.shown);
  shown = { session, settings, transcript: new Transcript(byID("log")), stopping: null };
  shown.queue = new Queue(shown, outbox, following.signal);
  byID("connection").textContent = "";
  byID("toggle").setAttribute("aria-expanded", false);
  byID("prompt").focus();
  refresh();
  if (session) follow(shown, following.signal);
  await listSessions();
}

async function listSessions(cursor = "") {
  const listing = ++listings;
  const { items, next } = await get(`/v1/sessions?cursor=${encodeURIComponent(cursor)}`);
  if (listing !== listings) return; // Replies can overtake each other.
  const rows = items.map(({ id, title }) => {
    const remove = guarded(async () => {
      if (!confirm(`Delete "${title || "Untitled"}" for good?`)) return;
      await call("DELETE", sessionPath(id));
      await (id === shown.session ? go(null) : listSessions());
    });
    return el("div", { className: "session" },
      el("a", { href: `/?session=${encodeURIComponent(id)}`, ariaCurrent: id === shown.session ? "page" : null, onclick: guarded(() => go(id)) }, title || "Untitled"),
      el("button", { ariaLabel: `Delete ${title}`, title: "Delete", onclick: remove }, "×"));
  });
  if (next) rows.push(el("button", { onclick: guarded((event) => (event.target.remove(), listSessions(next))) }, "Older"));
  byID("sessions")[cursor ? "append" : "replaceChildren"](...rows);
}

function submit() {
  const prompt = byID("prompt");
  const text = prompt.value;
  if (!text.trim()) return;
  prompt.focus();
  prompt.value = "";
  outbox.add(shown, text);
}

async function stop(conversation) {
  const { session, transcript } = conversation;
  const turn = transcript.openTurn;
  if (!turn || conversation.stopping === turn) return;
  conversation.stopping = turn;
  refresh();
  try {
    await repeat(() => stopTurn(session, turn), () => transcript.openTurn === turn);
  } catch (error) {
    conversation.stopping = null;
    refresh();
    throw error;
  }
}

// follow resumes from the last event whenever the connection breaks, as it does in a rollout.
async function follow({ session, transcript }, signal) {
  for (let cursor = ""; !signal.aborted; await sleep(1000)) {
    try {
      for await (const batch of events(session, cursor, signal)) {
        byID("connection").textContent = "";
        for (const event of batch) transcript.add(event);
        if (batch.some((event) => event.type === "turn_started")) unsettle(byID("stop"));
        cursor = batch.at(-1)?.id ?? cursor;
        refresh();
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error.code === "unauthorized") return location.reload();
      if (error.code && !error.temporary) return notify(error.message);
    }
    byID("connection").textContent = "The connection was lost. Reconnecting…";
  }
}

function refresh() {
  const { tokens: { input, output }, openTurn } = shown.transcript;
  byID("usage").textContent = input ? `${input.toLocaleString()} tokens in, ${output.toLocaleString()} out` : "";
  showButton(byID("send"), !openTurn || byID("prompt").value !== "", openTurn ? "Queue" : "Send");
  showButton(byID("stop"), openTurn !== null, shown.stopping === openTurn ? "Stopping…" : "Stop");
  shown.queue.draw();
}

function showButton(button, isVisible, label) {
  if (!isVisible && document.activeElement === button) byID("prompt").focus();
  button.hidden = !isVisible;
  if (button.textContent !== label) button.textContent = label;
}
