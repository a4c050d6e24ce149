import { get } from "./api.js";
import { followOtherTabs, identify, isRefusal } from "./caller.js";
import { showChat } from "./chat.js";
import { ignoreHastyClicks } from "./clicks.js";
import { byID, el, notify } from "./dom.js";
import { showContext } from "./context.js";
import { offerInbox, showInbox } from "./inbox.js";
import { showPage } from "./pages.js";
import { arrive, showSignIn } from "./signin.js";

const main = byID("main");

async function start() {
  await arrive().catch((error) => notify(error.message));
  followOtherTabs();
  try {
    await identify();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return showSignIn(main, error);
  }
  const pages = (await get("/v1/pages")).items;
  byID("pages").append(...pages.map((page) => el("a", { href: `/pages/${page.id}` }, page.title)));
  offerInbox();
  for (const link of byID("pages").children) link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  const [, kind, id] = location.pathname.split("/");
  await { "": showChat, context: showContext, inbox: showInbox, pages: showPage }[kind](main, id);
}

ignoreHastyClicks();
window.onhashchange = () => location.reload();
start().catch((error) => notify(error.message));
