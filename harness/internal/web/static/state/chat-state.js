/** @import { Turn } from "./types.js" */

export function initialChat() {
  return {
    // id is empty until the first message of a new session is sent.
    id: "",
    owner: "",
    turns: /** @type {Turn[]} */ ([]),
  };
}
