import { codeOf, get, messageOf, poll, repeat, send, url, whenUnauthorized } from "../net/api.js";
import { forgetKey, itemName, keepKey, key, onKeyChanged, storedKey } from "../net/credential.js";
import {
  chooseAccountNext, finishAtIssuer, here, isRefusal, redeemTicket, signOnAddress, takeFromTab, tradeToken,
} from "../net/signin.js";
import { forgetDrafts } from "./drafts.js";
import { forgetPageDrafts } from "./plugin-page.js";
import { stopRouter } from "./router.js";
import { state } from "./state.js";
import { focus, notify, update } from "./store.js";

// The tab keeps the news of a sign-out for the page that follows it.
const farewellItem = itemName("farewell");
const signOutMillis = 5000;

const watching = new AbortController();

/** @param {string} [owner] */
export const isOwn = (owner) => !state.caller || !owner || owner === state.caller.name;

// signIn finds out who the caller is, and reports whether the harness lets them in.
export async function signIn() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const failure = await useFragment(fragment).catch(messageOf);
  onKeyChanged(followOtherTab);
  try {
    await repeat(identify);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    await offerSignIn(error);
    notify(failure);
    return false;
  }
  notify(fragment.has("ticket") ? "" : failure); // A used ticket is no loss to someone who is signed in.
  watchSignIn();
  return true;
}

/**
 * useFragment signs in with what the fragment holds, if anything: a ticket, or the issuer's answer.
 * @param {URLSearchParams} fragment
 */
async function useFragment(fragment) {
  const ticket = fragment.get("ticket");
  if (ticket || fragment.has("state")) {
    history.replaceState(null, "", here());
    await (ticket ? redeemTicket(ticket) : finishAtIssuer(Object.fromEntries(fragment)));
  }
  return "";
}

async function identify() {
  const caller = await get("/web/caller").catch((error) => {
    if (codeOf(error) === "not_found") return null;
    if (!isRefusal(error)) notify(messageOf(error));
    throw error;
  });
  update(() => {
    state.caller = caller;
    state.signIn.hasKey = key !== null;
  });
}

/** @param {unknown} refusal */
async function offerSignIn(refusal) {
  const isUnlisted = codeOf(refusal) === "forbidden";
  if (isUnlisted) chooseAccountNext();
  const ended = key === null ? "" : "Your sign-in has ended. Sign in again to go on where you were.";
  const news = takeFromTab(farewellItem) ?? (isUnlisted ? messageOf(refusal) : ended);
  const address = (await repeat(signOnAddress)) ?? "";
  update(() => {
    Object.assign(state.signIn, { news, address, place: here().slice(url("").length) });
    state.phase = "signed-out";
  });
  focus(address ? "sign-on" : "token");
}

// watchSignIn polls, because a page may make no other request that would tell it that its sign-in has ended. A reload
// keeps the address and the drafts, so that signing in again leads back to both.
function watchSignIn() {
  const ended = () => leave(reload);
  whenUnauthorized(ended);
  if (key !== null) poll(() => get("/v1/me").catch((error) => isRefusal(error) && ended()), watching.signal);
}

/**
 * followOtherTab drops the session and the drafts of the last caller, unless the new key is theirs too.
 * @param {string | null} newKey
 */
async function followOtherTab(newKey) {
  if (state.phase !== "ready") return leave(reload);
  if (newKey === null) return leave(startOver);
  const name = await repeat(async () => (await (await send("GET", "/v1/me", { bearer: newKey })).json()).name)
    .catch(() => "");
  if (newKey !== storedKey()) return undefined;
  return name === (state.caller?.name ?? "token") ? keepKey(newKey) : leave(startOver);
}

/** @param {string} token */
export function typeToken(token) {
  update(() => (state.signIn.token = token));
}

export async function signInWithToken() {
  try {
    await tradeToken(state.signIn.token.trim());
  } catch (error) {
    typeToken("");
    focus("token");
    throw error;
  }
  leave(reload);
}

// signOut forgets the key first, so that a person who walks away is signed out here even if the harness is down. The
// harness keeps only people's sign-ins.
export function signOut() {
  leave(async () => {
    chooseAccountNext();
    forgetKey();
    forgetDrafts();
    sessionStorage.setItem(farewellItem, "You have signed out.");
    if (state.caller?.name.startsWith("user:")) {
      await send("POST", "/web/sign-out", { signal: AbortSignal.timeout(signOutMillis) }).catch(() => {
        sessionStorage.setItem(farewellItem, "You have signed out of this browser. " +
          "The harness could not be told, so it keeps the sign-in until that expires.");
      });
    }
    startOver();
  });
}

const reload = () => location.reload();

function startOver() {
  forgetDrafts();
  forgetPageDrafts();
  location.replace(url("/"));
}

/**
 * leave empties the page at once, since the next may be slow to load.
 * @param {() => unknown} navigate
 */
function leave(navigate) {
  if (watching.signal.aborted) return;
  watching.abort();
  stopRouter();
  update(() => (state.phase = "starting"));
  navigate();
}
