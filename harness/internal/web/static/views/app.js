import { url } from "../net/api.js";
import { hasInbox } from "../state/inbox.js";
import { closeMenu, openMenu, skipSidebar } from "../state/menu.js";
import { sessionLink } from "../state/router.js";
import { notify } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { icon } from "./icons.js";
import { inboxCount } from "./inbox.js";
import { iconButton, link } from "./parts.js";
import { routeOf } from "./routes.js";
import { sessionList } from "./sessions.js";
import { callerView, signInView } from "./signin.js";

/** @import { State } from "../state/state.js" */
/** @import { Child } from "../vendor/preact.js" */

/** @param {State} state */
export function app(state) {
  if (state.phase !== "ready") {
    const content = state.phase === "signed-out" ? signInView(state, notice(state)) : notice(state);
    return h("main", { id: "main", class: "alone" }, content);
  }
  const route = routeOf(state.route);
  return h("div", { class: state.isMenuOpen ? "app menu-open" : "app" },
    h("button", { class: "skip", "data-harmless": true, onClick: skipSidebar }, "Skip the sidebar"),
    sidebar(state),
    h("div", { class: "scrim", onClick: closeMenu }),
    h("div", { class: "content", inert: state.isMenuOpen },
      h("header", { class: "bar" },
        iconButton("menu", "Menu", {
          id: "toggle", "aria-expanded": state.isMenuOpen, "aria-controls": "sidebar", "data-harmless": true,
          onClick: openMenu,
        }),
        route.bar?.(state) ?? h("span", { class: "bar-title" }, route.title(state))),
      notice(state),
      h("main", { id: "main", key: state.route.name, class: state.route.name, tabIndex: -1 }, route.view(state))),
    h("div", { id: "announcement", class: "unseen", role: "status" }, state.announcement));
}

/** @param {State} state */
export function documentTitle(state) {
  if (state.phase !== "ready") return "OHarness";
  const title = [routeOf(state.route).title(state), "OHarness"].filter(Boolean).join(" · ");
  return `${inboxCount(state)} ${title}`.trim();
}

/** @param {State} state */
function notice(state) {
  return h("div", { class: "notice", hidden: !state.notice },
    h("p", { id: "notice", role: "alert" }, state.notice),
    iconButton("close", "Dismiss", { "data-harmless": true, onClick: () => notify() }));
}

/** @param {State} state */
function sidebar(state) {
  return h("aside", { id: "sidebar", "aria-label": "Sidebar" },
    h("div", { class: "brand" },
      h("strong", null, "OHarness"),
      iconButton("close", "Close the menu", { id: "close-menu", "data-harmless": true, onClick: closeMenu })),
    h("nav", { id: "pages", "aria-label": "Pages" },
      pageLink(state.route.name === "chat", sessionLink(state.chat.id), "chat", "Chat"),
      hasInbox(state) && pageLink(state.route.name === "inbox", url("/inbox"), "inbox", `Inbox ${inboxCount(state)}`),
      pageLink(state.route.name === "context", url("/context"), "context", "Context"),
      state.pages.map(({ id, title }) =>
        pageLink(state.route.name === "pages" && state.route.id === id, url(`/pages/${id}`), "page", title))),
    sessionList(state),
    callerView(state));
}

/**
 * @param {boolean} isCurrent
 * @param {string} href
 * @param {import("./icons.js").IconName} iconName
 * @param {Child} label
 */
function pageLink(isCurrent, href, iconName, label) {
  return link({ href, "aria-current": isCurrent ? "page" : null, "data-harmless": true }, icon(iconName), label);
}
