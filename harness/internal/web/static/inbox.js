import { openQuestions, sleep } from "./api.js";
import { caller } from "./caller.js";
import { Card, outcomeOf } from "./cards.js";
import { byID, el } from "./dom.js";
import { sessionLink } from "./sessions.js";

// No event tells of another session's question. A tab in the background only keeps the count in its title.
const pollMillis = 2000;
const backgroundPollMillis = 20_000;

let inbox = null;

// offerInbox gives approvers and admins the link to the inbox, with its count.
export function offerInbox() {
  if (!caller || caller.role === "user") return;
  const link = el("a", { href: "/inbox" }, "Inbox");
  byID("pages").firstElementChild.after(link);
  inbox = new Inbox(link);
}

export function showInbox(main) {
  const absent = el("p", {}, "Only the approvers and admins of a team have an inbox. Your own approvals are in your sessions.");
  main.replaceChildren(el("article", { className: "page" }, el("h1", {}, "Inbox"), inbox?.open() ?? absent));
}

// Inbox follows the calls that wait for approval, oldest first.
class Inbox {
  #link;
  #pages = 1;
  #reads = 0;
  #newestRead = 0;
  #rows = new Map();
  // list is null unless the inbox is the page that is shown.
  #list = null;
  #state = el("p", { id: "inbox-state", className: "quiet", role: "status" });
  #lastAnswer = el("p", { id: "last-answer", className: "plain", role: "status", tabIndex: -1 });
  #more = el("button", { id: "more", hidden: true, onclick: () => this.#showMore() }, "Show more");

  constructor(link) {
    this.#link = link;
    document.addEventListener("visibilitychange", () => document.hidden || this.#read());
    this.#poll();
  }

  // open returns the elements of the page.
  open() {
    this.#list = el("ol", { id: "inbox", ariaLabel: "Calls that wait for approval" });
    return [this.#lastAnswer, this.#state, this.#list, this.#more];
  }

  async #poll() {
    for (let readAt = -Infinity; ; await sleep(pollMillis)) {
      if (document.hidden && performance.now() - readAt < backgroundPollMillis) continue;
      readAt = performance.now();
      await this.#read();
    }
  }

  #showMore() {
    this.#pages++;
    this.#read();
  }

  async #read() {
    const number = ++this.#reads;
    const open = await openQuestions({ pages: this.#pages }).catch((error) => ({ error }));
    if (number < this.#newestRead) return; // Replies can overtake each other.
    this.#newestRead = number;
    if (open.error) return this.#say(`This list may be out of date. ${open.error.message}`);
    const approvals = open.items.filter((question) => question.kind === "approval");
    const count = approvals.length ? `(${approvals.length}${open.more ? "+" : ""})` : "";
    this.#link.textContent = `Inbox ${count}`.trim();
    document.title = `${count} OHarness`;
    this.#say(approvals.length ? "" : "Nothing waits for approval.");
    this.#more.hidden = !open.more;
    if (this.#list) this.#draw(approvals);
  }

  #say(state) {
    if (this.#state.textContent !== state) this.#state.textContent = state;
  }

  // draw leaves the rows that stay where they are, and with them the focus and a half-typed reason.
  #draw(approvals) {
    const waiting = new Set(approvals.map((question) => question.id));
    for (const [id, row] of this.#rows) {
      if (waiting.has(id)) continue;
      row.element.remove();
      this.#rows.delete(id);
    }
    for (const question of approvals) {
      if (!this.#rows.has(question.id)) this.#add(question);
      this.#rows.get(question.id).card.showWhoMayAllow(question);
    }
  }

  #add(question) {
    const card = new Card(question, (closed) => {
      element.remove();
      this.#lastAnswer.textContent = `${outcomeOf(closed)}, for ${question.owner}.`;
      if (document.activeElement === document.body) this.#lastAnswer.focus({ preventScroll: true });
      this.#read();
    });
    const element = el("li", {},
      el("p", {},
        el("strong", {}, el("bdi", {}, question.owner)), " asked ",
        el("span", { className: "quiet" }, `on ${new Date(question.createdAt).toLocaleString()}. `),
        el("a", { href: sessionLink(question.sessionId) }, "Open the session")),
      card.element);
    this.#rows.set(question.id, { element, card });
    this.#list.append(element);
  }
}
