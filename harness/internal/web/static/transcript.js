import { caller, isOwn } from "./caller.js";
import { Card, inputOf } from "./cards.js";
import { el } from "./dom.js";
import { show } from "./markdown.js";

// Transcript draws one session's events into an element.
export class Transcript {
  // openTurn is the id of the turn that runs or waits, and started has those of all turns so far.
  openTurn = null;
  started = new Set();
  tokens = { input: 0, output: 0 };
  #calls = new Map();
  #cards = new Map();
  #draft = null;
  #pauseNote = null;
  #awaitsApproval = false;
  #owner;
  #signal;

  // The signal ends when the session is no longer shown.
  constructor(log, owner, signal) {
    this.log = log;
    this.#owner = owner;
    this.#signal = signal;
    log.replaceChildren();
  }

  add(event) {
    // What a subagent does goes inside its task's fold. Its questions do not, or they would be missed.
    const into = this.#calls.get(event.parentCallId)?.body ?? this.log;
    switch (event.type) {
      case "turn_started":
        this.openTurn = event.turnId;
        this.started.add(event.turnId);
        return this.log.append(el("p", { className: "user" }, event.text));
      case "delta":
        this.#draft ??= this.#reply(into);
        return this.#write(this.#draft, this.#draft.text + (event.text ?? ""), this.#draft.reasoning + (event.reasoning ?? ""));
      case "retry":
        this.#discardDraft();
        return this.#note(`Trying again: ${event.text}.`);
      case "turn_paused":
        return this.#pause();
      case "turn_resumed":
        return this.#resume();
      case "message":
        this.#write(this.#draft ?? this.#reply(into), event.text ?? "", event.reasoning ?? "");
        this.#draft = null;
        if (event.cut) into.append(el("p", { className: "note" }, "The reply was cut off here."));
        return event.calls?.forEach((call) => this.#call(call, into));
      case "tool_result":
        return this.#calls.get(event.callId)?.finish(event);
      case "interaction_opened":
        this.#awaitsApproval = event.interaction.kind === "approval";
        return this.#ask(event.interaction);
      case "interaction_closed":
        return this.#cards.get(event.interaction.id)?.close(event.interaction);
      case "compacted":
        return event.parentCallId || this.#note("Older messages were summarised for the model.");
      case "turn_ended":
        this.openTurn = null;
        this.#awaitsApproval = false;
        this.#removePauseNote();
        this.#draft = null;
        this.tokens.input += event.turn.usage.inputTokens;
        this.tokens.output += event.turn.usage.outputTokens;
        if (event.turn.state === "cancelled") return this.#note("Turn cancelled.");
        return event.turn.error && this.#note(`Turn ${event.turn.state}: ${event.turn.error.message}.`, event.turn.state === "failed");
    }
  }

  // closeCards is for a session whose events can no longer be read.
  closeCards() {
    for (const card of this.#cards.values()) if (card.isOpen) card.close();
  }

  #ask(question) {
    // An approver's stream ends with the answer, and may not bring its event.
    const onAnswered = (closed) => isOwn(this.#owner) || card.close(closed);
    const card = new Card({ ...question, owner: this.#owner }, onAnswered);
    this.#cards.set(question.id, card);
    this.log.append(card.element);
    if (caller && question.kind === "approval") card.watchWhoMayAllow(this.#signal);
  }

  #pause() {
    this.#discardDraft();
    this.#pauseNote ??= this.#note("Paused while the harness restarts. The turn goes on by itself.");
  }

  // A turn also resumes after an answer, which needs no note. After a crash it resumes without having paused.
  #resume() {
    this.#discardDraft();
    if (this.#pauseNote || !this.#awaitsApproval) this.#note("Paused for a restart of the harness, and resumed.");
    this.#removePauseNote();
    this.#awaitsApproval = false;
  }

  #removePauseNote() {
    this.#pauseNote?.remove();
    this.#pauseNote = null;
  }

  #discardDraft() {
    this.#draft?.element.remove();
    this.#draft = null;
  }

  #note(text, failed) {
    return this.log.appendChild(el("p", { className: failed ? "note failed" : "note" }, text));
  }

  #reply(into) {
    const thoughts = el("pre");
    const fold = el("details", { hidden: true }, el("summary", {}, "Reasoning"), thoughts);
    const body = el("div", { className: "markdown" });
    const element = el("div", { className: "reply", hidden: true }, fold, body);
    into.append(element);
    return { element, fold, thoughts, body, text: "", reasoning: "" };
  }

  #write(reply, text, reasoning) {
    if (text !== reply.text) show(reply.body, text);
    Object.assign(reply, { text, reasoning });
    reply.thoughts.textContent = reasoning;
    reply.fold.hidden = !reasoning;
    reply.element.hidden = !text && !reasoning;
  }

  #call({ id, tool, input }, into) {
    const state = el("span", { className: "quiet" }, "pending");
    const body = el("div", {}, inputOf(input));
    into.append(el("details", { className: "call" }, el("summary", {}, el("code", {}, tool), " ", state), body));
    const finish = (result) => {
      Object.assign(state, result.isError ? { textContent: "failed", className: "failed" } : { textContent: "done" });
      body.append(el("pre", {}, result.text));
    };
    this.#calls.set(id, { body, finish });
  }
}
