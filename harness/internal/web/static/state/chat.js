import { call, exact, poll, sessionPath } from "../net/api.js";
import { initialChat } from "./chat-state.js";
import { state } from "./state.js";
import { update } from "./store.js";
import { addEvent } from "./transcript.js";

/** @type {import("./router.js").Enter} */
export function enterChat({ id }, signal) {
  const chat = { ...initialChat(), id };
  update(() => (state.chat = chat));
  let cursor = "";
  const read = async () => {
    const { items } = await call("GET", `${sessionPath(id)}/events?cursor=${cursor}`, undefined, exact);
    for (const event of items) update(() => addEvent(chat.turns, event, chat));
    cursor = items.at(-1)?.id ?? cursor;
  };
  if (id) poll(read, signal);
}
