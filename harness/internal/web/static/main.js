import { get, redeem, signIn } from "./api.js";
import { showChat } from "./chat.js";
import { ignoreHastyClicks } from "./clicks.js";
import { byID, el, guarded, notify } from "./dom.js";
import { showContext } from "./context.js";
import { showPage } from "./pages.js";

const main = byID("main");

function showSignIn() {
  const token = el("input", { type: "password", autocomplete: "off", required: true });
  const submit = guarded(async () => {
    await signIn(token.value.trim());
    location.reload();
  });
  main.replaceChildren(el("article", { className: "page" }, el("h1", {}, "Sign in"),
    el("p", {}, "Run ", el("code", {}, "kubectl harness open NAME"), ", or paste the harness's token. The page does not keep it."),
    el("form", { onsubmit: submit }, el("label", {}, "Token", token), el("button", { className: "primary" }, "Sign in"))));
  token.focus();
}

async function start() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket) {
    history.replaceState(null, "", location.pathname + location.search);
    await redeem(ticket).catch((error) => notify(error.message));
  }
  const pages = (await get("/v1/pages")).items;
  byID("pages").append(...pages.map((page) => el("a", { href: `/pages/${page.id}` }, page.title)));
  for (const link of byID("pages").children) link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  const [, kind, id] = location.pathname.split("/");
  await { "": showChat, context: showContext, pages: showPage }[kind](main, id);
}

ignoreHastyClicks();
window.onhashchange = () => location.reload();
start().catch((error) => (error.code === "unauthorized" ? showSignIn() : notify(error.message)));
