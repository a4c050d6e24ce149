import { repeat } from "./api.js";
import { cancelTurn, createSession, newID, submitTurn } from "./turns.js";

// Outbox holds the messages that the harness has not confirmed yet, and delivers them in order.
export class Outbox {
  // A message has the id of its turn, its text and its conversation. It is attempted once the harness may have it.
  messages = [];
  #listener;

  // The listener has sessionCreated(conversation), delivered(), refused(texts, error) and changed().
  constructor(listener) {
    this.#listener = listener;
  }

  // add takes a message for a conversation: its settings, and its session or null if that has yet to be created.
  add(conversation, text) {
    this.messages.push({ id: newID("turn"), text, conversation, attempted: false, withdrawn: false });
    this.#listener.changed();
    if (this.messages.length === 1) this.#deliverAll();
  }

  // messagesOf includes those from an earlier visit to the conversation's session.
  messagesOf(conversation) {
    const { session } = conversation;
    return this.messages.filter((message) => (session ? message.conversation.session === session : message.conversation === conversation));
  }

  withdraw(message) {
    message.withdrawn = true;
    this.#listener.changed();
  }

  async #deliverAll() {
    while (this.messages.length) {
      try {
        await this.#deliver(this.messages[0]);
        this.messages.shift();
      } catch (error) {
        this.#giveBack(this.messages[0].conversation, error);
      }
      this.#listener.changed();
    }
  }

  // The later messages of a conversation were written to follow the refused one, so they go back with it.
  #giveBack(conversation, error) {
    const refused = this.messagesOf(conversation);
    this.messages = this.messages.filter((message) => !refused.includes(message));
    const texts = refused.filter((message) => !message.withdrawn).map((message) => message.text);
    this.#listener.refused(texts, error);
  }

  async #deliver(message) {
    const { id, text, conversation } = message;
    const wanted = () => !message.withdrawn;
    const agreed = await conversation.settings.confirm(wanted);
    if (!wanted()) return;
    if (!agreed) throw new Error("The message was not sent. Check the model and plan mode, and send it again.");
    if (!conversation.session) await this.#startSession(conversation, agreed, wanted);
    if (!wanted()) return;
    message.attempted = true;
    await repeat((isRepeat) => submitTurn(conversation.session, id, text, isRepeat), wanted);
    if (wanted()) await this.#listener.delivered();
    if (!wanted()) await repeat(() => cancelTurn(conversation.session, id));
  }

  async #startSession(conversation, settings, wanted) {
    const id = newID("ses");
    const session = await repeat(() => createSession(id, settings), wanted);
    if (!session) return;
    conversation.session = session.id;
    this.#listener.sessionCreated(conversation);
  }
}
