import { initialCards, initialInbox } from "./cards-state.js";
import { initialChat, initialSessions, initialWriting } from "./chat-state.js";
import { initialContext, initialPluginPage, initialSignIn } from "./pages-state.js";

/** @import { Caller, Route } from "./types.js" */
/** @typedef {typeof state} State */

// state is all that the page shows. Views only read it, and actions change it inside update() of store.js.
export const state = {
  phase: /** @type {"starting" | "signed-out" | "ready"} */ ("starting"),
  route: /** @type {Route} */ ({ name: "chat", id: "" }),
  // caller is null in a harness without "access".
  caller: /** @type {Caller | null} */ (null),
  pages: /** @type {{id: string, title: string}[]} */ ([]),
  signIn: initialSignIn(),
  context: initialContext(),
  pluginPage: initialPluginPage(),
  // notice is the failure of the last action, and announcement is said to a screen reader only.
  notice: "",
  announcement: "",
  // folds has the folds that the person has opened or closed.
  folds: /** @type {Map<string, boolean>} */ (new Map()),
  // copied is the key of what has just been copied.
  copied: "",
  // isMenuOpen is about the sidebar on a narrow screen.
  isMenuOpen: false,

  chat: initialChat(),
  sessions: initialSessions(),
  writing: initialWriting(),
  cards: initialCards(),
  inbox: initialInbox(),
};
