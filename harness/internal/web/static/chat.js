import { events, get, repeat, sessionPath, sleep } from "./api.js";
import { caller, isOwn, signInEnded } from "./caller.js";
import { unsettle } from "./clicks.js";
import { byID, el, guarded, notify } from "./dom.js";
import { Outbox } from "./outbox.js";
import { Queue } from "./queue.js";
import { SessionList, sessionLink } from "./sessions.js";
import { Settings } from "./settings.js";
import { Transcript } from "./transcript.js";
import { stopTurn } from "./turns.js";

// shown is the conversation on the page. Its session is null until the first message of a new one is sent. It has
// settings and a queue only if the caller may write in it.
let shown;
let following = new AbortController();
let sessions;

const outbox = new Outbox({
  sessionCreated(conversation) {
    if (conversation === shown) go(conversation.session, caller?.name).catch((error) => notify(error.message));
  },
  async delivered() {
    sessions.read().catch(() => {}); // It is only to show a new session's title.
    await shown.queue?.read();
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
  sessions = new SessionList({ current: () => shown.session, go });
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
  window.onpopstate = guarded(() => load());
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
  const keepUp = () => stuck && scroller.scrollTo(0, scroller.scrollHeight);
  // Content that shrinks and grows again within one frame would otherwise look as if the person had scrolled up.
  new MutationObserver(keepUp).observe(content, { childList: true, subtree: true });
  const resizes = new ResizeObserver(keepUp);
  resizes.observe(content);
  resizes.observe(scroller);
}

// go shows a session. Its owner is looked up unless it is given.
function go(id, owner) {
  history.pushState(null, "", sessionLink(id));
  return load(owner);
}

async function load(owner) {
  following.abort();
  following = new AbortController();
  const { signal } = following;
  const session = new URLSearchParams(location.search).get("session");
  byID("connection").textContent = "";
  byID("toggle").setAttribute("aria-expanded", false);
  const needsOwner = caller && session && !owner;
  await Promise.all([needsOwner ? openOnceKnown(session, signal) : open(session, owner, signal), sessions.read()]);
}

async function openOnceKnown(session, signal) {
  showReadOnly(session, null, signal, "");
  try {
    const found = await repeat(() => get(sessionPath(session)), () => !signal.aborted);
    if (!signal.aborted) open(session, found.owner, signal);
  } catch (error) {
    if (error.code !== "not_found") throw error;
    if (!signal.aborted) byID("read-only").textContent = unreadable();
  }
}

// Only the events of another's session are followed. Audit would note each poll of its settings and queue.
function open(session, owner, signal) {
  if (isOwn(owner)) showWritable(session, owner, signal);
  else showReadOnly(session, owner, signal, `This is a session of ${owner}. Only they can write in it.`);
  if (session) follow(shown, signal);
}

function showWritable(session, owner, signal) {
  const settings = new Settings(session, signal, shown?.settings?.shown);
  shown = { session, settings, transcript: new Transcript(byID("log"), owner, signal), stopping: null };
  shown.queue = new Queue(shown, outbox, signal);
  byID("read-only").hidden = true;
  byID("composer").hidden = false;
  byID("prompt").focus();
  refresh();
}

function showReadOnly(session, owner, signal, reason) {
  shown = { session, transcript: new Transcript(byID("log"), owner, signal), isReadOnly: true };
  byID("queue").replaceChildren();
  byID("composer").hidden = true;
  Object.assign(byID("read-only"), { hidden: false, textContent: reason });
}

function unreadable() {
  if (caller.role === "approver") return "This session does not wait for approval, so only its owner and admins can read it.";
  return caller.role === "admin" ? "There is no such session." : "You have no such session.";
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
  if (!turn || conversation.isReadOnly || conversation.stopping === turn) return;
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
async function follow({ session, transcript, isReadOnly }, signal) {
  for (let cursor = ""; !signal.aborted; await sleep(1000)) {
    let hadConnected = false;
    try {
      for await (const batch of events(session, cursor, signal)) {
        hadConnected = true;
        byID("connection").textContent = "";
        for (const event of batch) transcript.add(event);
        if (batch.some((event) => event.type === "turn_started")) unsettle(byID("stop"));
        cursor = batch.at(-1)?.id ?? cursor;
        refresh();
      }
    } catch (error) {
      if (signal.aborted) return;
      if (error.code === "unauthorized") return signInEnded();
      if (error.code === "not_found" && isReadOnly) return showClosed(transcript);
      if (error.code && !error.temporary) return notify(error.message);
    }
    // An approver's stream also ends when the session no longer waits. The next attempt tells which it was.
    if (!isReadOnly || !hadConnected) byID("connection").textContent = "The connection was lost. Reconnecting…";
  }
}

function showClosed(transcript) {
  transcript.closeCards();
  byID("connection").textContent = "";
  byID("read-only").textContent = caller.role === "approver"
    ? "This session no longer waits for approval. What follows is private to its owner."
    : "This session has been deleted.";
}

function refresh() {
  const { tokens: { input, output }, openTurn } = shown.transcript;
  byID("usage").textContent = input ? `${input.toLocaleString()} tokens in, ${output.toLocaleString()} out` : "";
  showButton(byID("send"), !openTurn || byID("prompt").value !== "", openTurn ? "Queue" : "Send");
  showButton(byID("stop"), openTurn !== null, shown.stopping === openTurn ? "Stopping…" : "Stop");
  shown.queue?.draw();
}

function showButton(button, isVisible, label) {
  if (!isVisible && document.activeElement === button) byID("prompt").focus();
  button.hidden = !isVisible;
  if (button.textContent !== label) button.textContent = label;
}
