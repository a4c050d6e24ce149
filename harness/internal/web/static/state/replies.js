// The harness renders the Markdown of replies. Text that grows is rendered again as often as the harness keeps up.
import { isTemporary, sleep } from "../net/api.js";
import { renderMarkdown } from "../net/markdown.js";
import { updateLive } from "./store.js";

/** @import { Item, Reply, Turn } from "./types.js" */

// A longer reply stays plain.
const maxBatch = 150_000;
const pauseMillis = 40;
const retryMillis = 1000;

/** @type {Map<Reply, Turn>} */
const waiting = new Map();
/** @type {Promise<void> | null} */
let working = null;

/**
 * renderReplies settles when no reply waits any more.
 * @param {Iterable<Turn>} turns
 */
export function renderReplies(turns) {
  for (const turn of turns) {
    for (const reply of repliesIn(turn.items)) {
      if (reply.text.length > maxBatch) reply.rendered = undefined;
      else if (reply.text !== (reply.rendered?.text ?? "")) waiting.set(reply, turn);
    }
  }
  if (waiting.size) working ??= renderAll();
  return working;
}

/**
 * @param {Item[]} items
 * @returns {Reply[]}
 */
function repliesIn(items) {
  return items.flatMap((item) => (item.kind === "call" ? repliesIn(item.items) : item.kind === "reply" ? [item] : []));
}

async function renderAll() {
  do {
    const isRendered = await renderBatch(takeBatch());
    if (waiting.size) await sleep(isRendered ? pauseMillis : retryMillis);
  } while (waiting.size);
  working = null;
}

function takeBatch() {
  const batch = [];
  let size = 0;
  for (const [reply, turn] of waiting) {
    if (reply.text.length <= maxBatch) {
      size += reply.text.length;
      if (size > maxBatch) break;
      batch.push({ reply, turn, text: reply.text });
    }
    waiting.delete(reply);
  }
  return batch;
}

/** @param {ReturnType<typeof takeBatch>} batch */
async function renderBatch(batch) {
  try {
    const markups = await renderMarkdown(batch.map(({ text }) => text));
    updateLive(() => batch.forEach(({ reply, turn, text }, i) => {
      reply.rendered = { text, markup: markups[i] };
      turn.version++;
    }));
    return true;
  } catch (error) {
    updateLive(() => batch.forEach(({ reply, turn }) => {
      reply.rendered = undefined;
      turn.version++;
      // The last reply before a restart is often complete only as the harness exits.
      if (isTemporary(error)) waiting.set(reply, turn);
    }));
    return false;
  }
}
