/** @import { Question } from "./types.js" */

// Each map has a question's id as its key.
export function initialCards() {
  return {
    reasons: /** @type {Map<string, string>} */ (new Map()),
    // answers has those that are on their way. One is held up while the harness cannot be reached.
    answers: /** @type {Map<string, {action: string, isHeldUp: boolean}>} */ (new Map()),
    // links has the consent links, which are kept nowhere else.
    links: /** @type {Map<string, string>} */ (new Map()),
    // listed has the open session's questions as the list of open ones has them, which alone says who may allow.
    listed: /** @type {Map<string, Question>} */ (new Map()),
  };
}

export function initialInbox() {
  return {
    // items is null until the first reply.
    items: /** @type {Question[] | null} */ (null),
    pages: 1,
    hasMore: false,
    failure: "",
    lastAnswered: /** @type {Question | null} */ (null),
  };
}
