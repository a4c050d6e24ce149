import { enterChat } from "../state/chat.js";
import { enterContext } from "../state/context.js";
import { enterInbox } from "../state/inbox.js";
import { enterPluginPage } from "../state/plugin-page.js";
import { h } from "../vendor/preact.js";
import { chatBar, chatTitle, chatView } from "./chat.js";
import { contextView } from "./context.js";
import { inboxView } from "./inbox.js";
import { pluginPageTitle, pluginPageView } from "./plugin-page.js";

/** @import { State } from "../state/state.js" */
/** @import { Child } from "../vendor/preact.js" */

/**
 * @typedef {object} Page
 * @property {(state: State) => string} title Names the tab, and the page in the bar of a narrow screen.
 * @property {(state: State) => Child} view
 * @property {(state: State) => Child} [bar] Takes the title's place in the bar, and keeps the bar on a wide screen.
 * @property {import("../state/router.js").Enter} [enter]
 */

/**
 * routes has a page for each first segment of a path that web.go serves.
 * @type {Record<string, Page>}
 */
const routes = {
  inbox: { title: () => "Inbox", view: inboxView, enter: enterInbox },
  context: { title: () => "Context", view: contextView, enter: enterContext },
  pages: { title: pluginPageTitle, view: pluginPageView, enter: enterPluginPage },
  chat: { title: chatTitle, bar: chatBar, view: chatView, enter: enterChat },
};

/** @type {Page} */
const unknown = {
  title: () => "Not found",
  view: () => h("article", { class: "page" }, h("h1", null, "There is no such page")),
};

/** @param {import("../state/types.js").Route} route */
export const routeOf = ({ name }) => routes[name] ?? unknown;
