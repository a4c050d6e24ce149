/** @import { Session, SessionEvent, Settings, Turn, TurnStatus, Unsent } from "./types.js" */
/** @typedef {ReturnType<typeof initialChat>} Chat */

// A chat is the session that is open.
export function initialChat() {
  return {
    // id is empty until the first message of a new session is sent.
    id: "",
    owner: "",
    title: "",
    // access is "unknown" until the owner is known, "none" if the harness denies the session, and "ended" once it does.
    access: /** @type {"unknown" | "write" | "read" | "none" | "ended"} */ ("write"),
    isLoaded: true,
    turns: /** @type {Turn[]} */ ([]),
    // cursor is the id of the last event, and earlier leads to the turns that have not been loaded.
    cursor: "",
    earlier: "",
    isLoadingEarlier: false,
    // headless has the events of a turn whose start has not been loaded.
    headless: /** @type {SessionEvent[]} */ ([]),
    totals: { inputTokens: 0, outputTokens: 0, costUsd: 0, costEstimated: false, costUnpriced: false },
    isDisconnected: false,
    queued: /** @type {TurnStatus[]} */ ([]),
    // removing and stopping have the ids of turns.
    removing: /** @type {Set<string>} */ (new Set()),
    stopping: "",
    // images has the blob addresses of attachments, which are empty until they have been fetched.
    images: /** @type {Map<string, string>} */ (new Map()),
    isAtEnd: true,
    isCardOutOfView: false,
    isDropping: false,
    // now moves on each second while a turn is open.
    now: Date.now(),
  };
}

// The sessions are the list in the sidebar.
export function initialSessions() {
  return {
    items: /** @type {Session[]} */ ([]),
    next: "",
    // query is what has been typed, and listed is the query and the owners to which the items belong.
    query: "",
    listed: /** @type {{query: string, ofEverybody: boolean} | null} */ (null),
    ofEverybody: false,
    failure: "",
    renaming: /** @type {{id: string, title: string} | null} */ (null),
    deleting: "",
    // rowFailure says why the renaming or deletion has failed.
    rowFailure: "",
  };
}

// Writing is what goes into turns. Its maps have the id of a session as their key, which is empty for a new one.
export function initialWriting() {
  return {
    drafts: /** @type {Map<string, {text: string, files: File[]}>} */ (new Map()),
    outbox: /** @type {Unsent[]} */ ([]),
    // uncreated has the sessions that the page has named, and that the harness has yet to create.
    uncreated: /** @type {Set<string>} */ (new Set()),
    models: /** @type {{id: string, default?: boolean}[]} */ ([]),
    // settings are those that the harness has confirmed, or with which a session will be created.
    settings: /** @type {Map<string, Settings>} */ (new Map()),
    settingsNote: { session: "", text: "" },
  };
}
