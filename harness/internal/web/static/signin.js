import { send } from "./api.js";
import { forgetKeys, isPersonal, keepInTab, shareWithTabs } from "./credential.js";
import { el, guarded, notify, visible } from "./dom.js";

// The tab keeps a sign-in that it has begun, and the news of a sign-out for the page that follows it.
const attemptItem = "oharness-sign-in";
const farewellItem = "oharness-farewell";
// While this is in localStorage, the issuer is told to ask who the person is, even if it remembers the last one.
const chooseAccountItem = "oharness-choose-account";
const signOutMillis = 5000;

const ask = async (method, path, body, bearer = null) => (await send(method, path, { body, bearer })).json();

const here = () => location.pathname + location.search;

function takeFromTab(item) {
  const value = sessionStorage.getItem(item);
  sessionStorage.removeItem(item);
  return value;
}

// arrive signs in with what the fragment holds, if anything: a ticket, or the issuer's answer.
export async function arrive() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.get("ticket") && !fragment.has("state")) return;
  history.replaceState(null, "", here());
  await (fragment.get("ticket") ? redeem(fragment.get("ticket")) : finishAtIssuer(Object.fromEntries(fragment)));
}

async function redeem(code) {
  keepInTab((await ask("POST", "/web/login", { code })).key);
}

async function goToIssuer() {
  const { url, verifier } = await ask("POST", "/web/sign-in", { chooseAccount: localStorage.getItem(chooseAccountItem) !== null });
  const state = new URL(url).searchParams.get("state");
  sessionStorage.setItem(attemptItem, JSON.stringify({ verifier, state, place: here() }));
  location.assign(url);
}

async function finishAtIssuer({ code, state, error }) {
  const attempt = JSON.parse(takeFromTab(attemptItem));
  if (!attempt || attempt.state !== state) throw new Error("This sign-in was not begun in this tab, or has been used.");
  history.replaceState(null, "", attempt.place); // Unlike a navigation, this cannot leave the origin.
  try {
    if (error) throw issuerError(error);
    const { key } = await ask("POST", "/web/callback", { code, state, verifier: attempt.verifier });
    localStorage.removeItem(chooseAccountItem);
    shareWithTabs(key);
  } catch (failure) {
    chooseAccountNext(); // Otherwise the issuer would bring a refused account straight back.
    throw failure;
  }
}

function issuerError(code) {
  if (code === "access_denied") return new Error("The sign-in was cancelled, or the sign-on service refused it.");
  return new Error(`The sign-on service answered with the error "${visible(code.slice(0, 64))}". Try again, or tell an admin.`);
}

function chooseAccountNext() {
  localStorage.setItem(chooseAccountItem, "true");
}

// signOut forgets the key first, so that a person who walks away is signed out here even if the harness is down.
export async function signOut() {
  chooseAccountNext();
  const bearer = forgetKeys();
  sessionStorage.setItem(farewellItem, "You have signed out.");
  if (!bearer) return;
  await send("POST", "/web/sign-out", { bearer, signal: AbortSignal.timeout(signOutMillis) }).catch(() => {
    sessionStorage.setItem(farewellItem, "You have signed out of this browser. The harness could not be told, so it keeps the sign-in until that expires.");
  });
}

// showSignIn is for a page that the harness has refused.
export async function showSignIn(main, refusal) {
  const isUnlisted = refusal.code === "forbidden";
  if (isUnlisted) chooseAccountNext();
  const ended = isUnlisted ? refusal.message : isPersonal() && "Your sign-in has ended. Sign in again.";
  const news = takeFromTab(farewellItem) ?? ended;
  const offer = await ask("GET", "/web/sign-in").catch((error) => {
    if (error.temporary) notify(error.message);
  });
  main.replaceChildren(el("article", { className: "page" },
    el("h1", {}, "Sign in"),
    news && el("p", { role: "status" }, news),
    offer ? [signOnOffer(offer.url), el("details", {}, el("summary", {}, "Use the harness's token"), tokenForm())] : tokenForm()));
  main.querySelector("#sign-on, input").focus();
}

// The issuer returns only to the public address, where a page of another origin has left no verifier.
function signOnOffer(publicURL) {
  const { origin } = new URL(publicURL);
  if (origin !== location.origin) return el("p", {}, "People sign in at ", el("a", { id: "sign-on", href: origin + here() }, origin), ".");
  return el("p", {}, el("button", { id: "sign-on", className: "primary", onclick: guarded(goToIssuer) }, "Sign in with your account"));
}

function tokenForm() {
  const token = el("input", { type: "password", autocomplete: "off", required: true });
  const submit = guarded(async () => {
    const ticket = await ask("POST", "/v1/tickets", undefined, token.value.trim());
    await redeem(ticket.code);
    location.reload();
  });
  return [
    el("p", {}, "Run ", el("code", {}, "kubectl harness open NAME"), ", or paste the harness's token. The page does not keep it."),
    el("form", { onsubmit: submit }, el("label", {}, "Token", token), el("button", { className: "primary" }, "Sign in")),
  ];
}
