import { call, get, sessionPath } from "./api.js";
import { caller, isOwn } from "./caller.js";
import { byID, el, guarded } from "./dom.js";

export const sessionLink = (id) => (id ? `/?session=${encodeURIComponent(id)}` : "/");

// SessionList is the sidebar. It has the caller's own sessions, unless an admin asks for everybody's.
export class SessionList {
  #chat;
  #listings = 0;

  // The chat has current(), which gives the id of the session that is shown, and go(id, owner).
  constructor(chat) {
    this.#chat = chat;
    if (caller?.role !== "admin") return;
    const everybody = el("input", { id: "everybody", type: "checkbox", onchange: guarded(() => this.read()) });
    byID("sessions").before(el("label", {}, everybody, " Everybody's sessions"));
  }

  async read(cursor = "") {
    const listing = ++this.#listings;
    const ofEverybody = byID("everybody")?.checked;
    const query = new URLSearchParams({ cursor, ...(caller && !ofEverybody && { owner: caller.name }) });
    const { items, next } = await get(`/v1/sessions?${query}`);
    if (listing !== this.#listings) return; // Replies can overtake each other.
    const rows = items.map((session) => this.#row(session, ofEverybody));
    if (next) rows.push(el("button", { onclick: guarded((event) => (event.target.remove(), this.read(next))) }, "Older"));
    byID("sessions")[cursor ? "append" : "replaceChildren"](...rows);
  }

  #row({ id, title, owner }, namesOwner) {
    const isShown = () => id === this.#chat.current();
    const remove = guarded(async () => {
      if (!confirm(`Delete "${title || "Untitled"}"${isOwn(owner) ? "" : ` of ${owner}`} for good?`)) return;
      await call("DELETE", sessionPath(id));
      await (isShown() ? this.#chat.go(null) : this.read());
    });
    return el("div", { className: "session" },
      el("a", { href: sessionLink(id), ariaCurrent: isShown() ? "page" : null, onclick: guarded(() => this.#chat.go(id, owner)) },
        title || "Untitled", namesOwner && el("small", { className: "quiet" }, owner)),
      el("button", { ariaLabel: `Delete ${title}`, title: "Delete", onclick: remove }, "×"));
  }
}
