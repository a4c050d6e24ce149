import { repeat, sleep } from "./api.js";
import { byID, el, guarded } from "./dom.js";
import { cancelTurn, queuedTurns } from "./turns.js";

// No event tells of a turn that another client has queued or removed.
const pollMillis = 2000;

// Queue shows the messages of a conversation whose turns have not started: the harness's, and then the outbox's.
export class Queue {
  #conversation;
  #outbox;
  #signal;
  #stored = [];
  #reads = 0;
  #newestRead = 0;
  #removing = new Set();
  #rows = new Map();

  constructor(conversation, outbox, signal) {
    this.#conversation = conversation;
    this.#outbox = outbox;
    this.#signal = signal;
    byID("queue").replaceChildren();
    if (conversation.session) this.#poll();
  }

  async #poll() {
    while (!this.#signal.aborted) {
      if (!document.hidden) await this.read();
      await sleep(pollMillis);
    }
  }

  // read leaves the list as it is if it fails. The event stream tells of the cause.
  async read() {
    if (!this.#conversation.session) return;
    const number = ++this.#reads;
    const turns = await queuedTurns(this.#conversation.session).catch(() => null);
    if (!turns || number < this.#newestRead) return;
    this.#newestRead = number;
    this.#stored = turns;
    this.draw();
  }

  // draw keeps the rows that stay, and with them the focus.
  draw() {
    if (this.#signal.aborted) return;
    const entries = this.#entries();
    for (const [id, row] of this.#rows) {
      if (entries.has(id)) continue;
      if (row.element.contains(document.activeElement)) byID("prompt").focus();
      row.element.remove();
      this.#rows.delete(id);
    }
    [...entries].forEach(([id, { text, state }], i) => {
      if (!this.#rows.has(id)) this.#rows.set(id, this.#row(id, text));
      const { element, label } = this.#rows.get(id);
      if (label.textContent !== state) label.textContent = state;
      const inPlace = byID("queue").children[i];
      if (inPlace !== element) byID("queue").insertBefore(element, inPlace ?? null);
    });
  }

  #entries() {
    const { transcript } = this.#conversation;
    const entries = new Map();
    for (const { id, prompt } of this.#stored) {
      entries.set(id, { text: prompt, state: this.#removing.has(id) ? "Removing…" : "Queued" });
    }
    for (const { id, text, attempted, withdrawn } of this.#outbox.messagesOf(this.#conversation)) {
      if (attempted || !withdrawn) entries.set(id, { text, state: withdrawn ? "Removing…" : "Sending…" });
    }
    return new Map([...entries].filter(([id]) => !transcript.started.has(id)));
  }

  #row(id, text) {
    const label = el("span", { className: "quiet" });
    const remove = el("button", { ariaLabel: `Remove ${text.slice(0, 80)}`, onclick: guarded(() => this.#remove(id)) }, "Remove");
    return { label, element: el("li", {}, label, el("p", {}, text), remove) };
  }

  async #remove(id) {
    const unsent = this.#outbox.messages.find((message) => message.id === id);
    if (unsent) return this.#outbox.withdraw(unsent);
    if (this.#removing.has(id)) return;
    this.#removing.add(id);
    this.draw();
    try {
      await repeat(() => cancelTurn(this.#conversation.session, id));
      await this.read();
    } finally {
      this.#removing.delete(id);
      this.draw();
    }
  }
}
