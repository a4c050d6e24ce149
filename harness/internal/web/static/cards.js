import { call, openQuestions, repeat, sleep } from "./api.js";
import { caller, isOwn } from "./caller.js";
import { byID, el, guarded, visible } from "./dom.js";

export const inputOf = (input) => el("pre", {}, visible(JSON.stringify(input, null, 2)));

const outcomes = {
  allowed: "Allowed", denied: "Denied", connected: "Connected", cancelled: "Cancelled",
  interrupted: "Interrupted by a restart", failed: "Could not be connected",
};
const expired = { approval: "Expired without an answer", connect: "Not connected in time" };
const pollMillis = 2000;

// outcomeOf says how a question was closed. Without an outcome, all that is known is that it was.
export function outcomeOf({ kind, outcome, answeredBy, service, tool }) {
  const verdict = outcome === "expired" ? expired[kind] : outcomes[outcome];
  const by = answeredBy && kind === "approval" ? ` by ${answeredBy}` : "";
  return `${verdict ?? outcome ?? "No longer waiting"}${by}: ${visible(kind === "connect" ? service : tool)}`;
}

const button = (label, className, act) => el("button", { className, onclick: guarded(act) }, label);

// Card shows a question with its buttons, and then its outcome.
export class Card {
  element;
  isOpen = true;
  #question;
  #onAnswered;
  #hint = el("p", { className: "quiet" });
  #progress = el("span", { className: "quiet", role: "status" });
  #allow = null;
  // A later answer takes the place of one that has not got through.
  #latestAnswer = null;

  // onAnswered gets the question as this card's answer has closed it.
  constructor(question, onAnswered) {
    this.#question = question;
    this.#onAnswered = onAnswered;
    const content = question.kind === "connect" ? this.#connectContent() : this.#approvalContent();
    this.element = el("section", { className: `card ${question.kind}`, tabIndex: -1 }, content);
  }

  #actions(...buttons) {
    return el("div", { className: "actions" }, buttons, this.#progress);
  }

  #connectContent() {
    const { service, owner } = this.#question;
    const title = el("h2", {}, `Connect ${visible(service)}`);
    if (!isOwn(owner)) {
      this.#hint.append(`The agent waits for ${owner} to connect their account.`);
      return [title, this.#hint];
    }
    this.#hint.append("The agent waits, and goes on by itself once you have consented.");
    const cancel = button("Cancel", "", () => this.#answer({ action: "cancel" }));
    return [title, this.#hint, this.#actions(button("Connect", "primary", () => this.#connect()), cancel)];
  }

  #approvalContent() {
    const { tool, input } = this.#question;
    const deny = () => this.#answer({ action: "deny", reason: reason.value.trim() || undefined });
    const reason = reasonField(guarded(deny));
    this.#allow = button("Allow", "primary", () => this.#answer({ action: "allow" }));
    this.#allow.hidden = caller !== null; // In a team, the call may be another's to allow.
    this.#hint.hidden = true;
    const title = el("h2", {}, "Allow ", el("code", {}, tool), "?");
    return [title, inputOf(input), this.#hint, reason, this.#actions(this.#allow, button("Deny", "", deny))];
  }

  // showWhoMayAllow takes the question as the list of open ones has it.
  showWhoMayAllow({ approvers = [], needsApprover = false }) {
    const hint = `You cannot allow your own call. It waits for an admin or an approver: ${approvers.join(", ")}.`;
    if (needsApprover && this.#hint.textContent !== hint) this.#hint.textContent = hint;
    this.#hint.hidden = !needsApprover;
    this.#allow.hidden = needsApprover;
  }

  // watchWhoMayAllow asks for as long as the card is open, since no event tells it and a rollout can change it.
  async watchWhoMayAllow(signal) {
    const { id, sessionId } = this.#question;
    await sleep(0); // The events that follow may close the card at once.
    for (; this.isOpen && !signal.aborted; await sleep(pollMillis)) {
      const open = await openQuestions({ session: sessionId }).catch(() => null); // The event stream tells of the cause.
      const listed = open?.items.find((question) => question.id === id);
      if (listed) this.showWhoMayAllow(listed);
    }
  }

  #post(body) {
    return call("POST", `/v1/interactions/${encodeURIComponent(this.#question.id)}`, body);
  }

  async #answer(body) {
    this.#latestAnswer = body;
    const attempt = async (isRepeat) => {
      if (isRepeat) this.#progress.textContent = `Your answer, ${body.action}, is sent when the harness is back.`;
      const closed = await this.#post(body).catch((error) => {
        // An earlier attempt may have closed the question. Its event tells the outcome.
        if (!isRepeat || error.code !== "interaction_not_pending") throw error;
      });
      if (closed) this.#onAnswered(closed);
    };
    try {
      await repeat(attempt, () => this.#latestAnswer === body);
    } finally {
      if (this.#latestAnswer === body) this.#progress.textContent = "";
    }
  }

  async #connect() {
    // A browser opens a tab only during the click, so it is opened first and sent on when the link has come.
    const tab = window.open("", "_blank");
    const { url } = await this.#post({ action: "connect" }).catch((error) => {
      tab?.close();
      throw error;
    });
    if (!url) return tab?.close();
    if (tab) {
      tab.opener = null;
      tab.location = url;
    }
    this.#hint.replaceChildren("Waiting for your consent. ", el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Open the page again"));
  }

  close({ outcome, reason, answeredBy } = {}) {
    this.isOpen = false;
    this.#latestAnswer = null;
    if (this.element.contains(document.activeElement)) byID("prompt").focus();
    this.element.className = "card closed";
    this.element.replaceChildren(outcomeOf({ ...this.#question, outcome, answeredBy }));
    if (reason) this.element.append(el("p", { className: "plain" }, `Reason: ${visible(reason)}`));
  }
}

function reasonField(deny) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    deny();
  };
  return el("input", { ariaLabel: "Reason for denying", placeholder: "Reason, if you deny. The agent reads it.", onkeydown });
}
