// A browser opens at most six HTTP/1.1 connections to an origin, for all its tabs together. So only the few tabs that
// are in view and were used last hold an event stream. Their ids are a list in localStorage, which needs no HTTPS.
import { load, save } from "./storage.js";
import { newID } from "./turns.js";

const listKey = "oharness-streams";
const maxStreams = 3;

/** @returns {string[]} */
function holders() {
  const list = load(localStorage, listKey);
  return Array.isArray(list) ? list : [];
}

// StreamSlot competes for a stream until its signal ends.
export class StreamSlot {
  isHeld = false;
  #id = newID("tab");
  #term = new AbortController();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    for (const type of ["focus", "keydown", "pointerdown", "pageshow"]) {
      addEventListener(type, () => this.#take(), { signal, capture: true });
    }
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#leave() : this.#take()), { signal });
    addEventListener("pagehide", () => this.#leave(), { signal });
    addEventListener("storage", (event) => event.key === listKey && this.#review(), { signal });
    signal.addEventListener("abort", () => {
      this.#leave();
      this.#term.abort();
    });
    this.#take();
  }

  // changed ends when the slot is won or lost.
  get changed() {
    return this.#term.signal;
  }

  #take() {
    if (document.hidden) return;
    const list = holders();
    if (list[0] !== this.#id) save(localStorage, listKey, [this.#id, ...this.#others()].slice(0, maxStreams));
    this.#set(true);
  }

  #leave() {
    if (holders().includes(this.#id)) save(localStorage, listKey, this.#others());
    this.#set(false);
  }

  #review() {
    const list = holders();
    if (list.includes(this.#id)) return;
    if (list.length < maxStreams) this.#take();
    else this.#set(false);
  }

  #others() {
    return holders().filter((id) => id !== this.#id);
  }

  /** @param {boolean} isHeld */
  #set(isHeld) {
    if (this.isHeld === isHeld) return;
    this.isHeld = isHeld;
    this.#term.abort();
    this.#term = new AbortController();
  }
}
