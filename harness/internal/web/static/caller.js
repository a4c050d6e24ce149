import { get, sleep } from "./api.js";
import { onKeyChanged } from "./credential.js";
import { el } from "./dom.js";
import { signOut } from "./signin.js";

// A page may make no other request that would tell it that its sign-in has ended.
const pollMillis = 2000;

// caller has the name and role of who is signed in. It is null in a harness without "access".
export let caller = null;

let leaving = false;

export const isRefusal = (error) => error.code === "unauthorized" || error.code === "forbidden";

export const isOwn = (owner) => !caller || !owner || owner === caller.name;

export async function identify() {
  caller = await get("/web/caller").catch((error) => {
    if (error.code !== "not_found") throw error;
    return null;
  });
  if (!caller) return;
  document.querySelector("header").append(el("div", { id: "caller" },
    el("bdi", {}, caller.name),
    el("span", { className: "quiet" }, caller.role),
    el("button", { id: "sign-out", onclick: () => leave(() => signOut().finally(startOver)) }, "Sign out")));
  watchSignIn();
}

// followOtherTabs keeps the address of a page that waits for a sign-in, and drops that of the last person's session.
export function followOtherTabs() {
  onKeyChanged(() => leave(caller ? startOver : reload));
}

// signInEnded keeps the address, so that signing in again leads back to it.
export function signInEnded() {
  if (caller) leave(reload);
  else reload();
}

async function watchSignIn() {
  while (!leaving) {
    await sleep(pollMillis);
    if (!document.hidden) await get("/web/caller").catch((error) => isRefusal(error) && signInEnded());
  }
}

const reload = () => location.reload();

const startOver = () => location.replace("/");

// leave hides the page at once, since the next may be slow to load. Unsent messages go with it, unasked.
function leave(navigate) {
  if (leaving) return;
  leaving = true;
  window.onbeforeunload = null;
  document.title = "OHarness";
  document.body.hidden = true;
  navigate();
}
