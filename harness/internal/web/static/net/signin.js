// The ways to get a key: a ticket, the harness's token, and the issuer.
import { codeOf, isTemporary, send } from "./api.js";
import { itemName, keepKey } from "./credential.js";

// The tab keeps a sign-in that it has begun.
const attemptItem = itemName("sign-in");
// While this is in localStorage, the issuer is told to ask who the person is, even if it remembers the last one.
const chooseAccountItem = itemName("choose-account");

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {string | null} [bearer]
 */
const ask = async (method, path, body, bearer = null) => (await send(method, path, { body, bearer })).json();

export const here = () => location.pathname + location.search;

/** @param {unknown} error */
export const isRefusal = (error) => ["unauthorized", "forbidden"].includes(codeOf(error));

/** @param {string} item */
export function takeFromTab(item) {
  const value = sessionStorage.getItem(item);
  sessionStorage.removeItem(item);
  return value;
}

/** @param {string} code */
export async function redeemTicket(code) {
  const { key } = await ask("POST", "/web/login", { code });
  if (key) keepKey(key); // A harness without a token gives none.
}

/** @param {string} token */
export async function tradeToken(token) {
  const wrong = new Error("That is not this harness's token. Check that you have copied all of it.");
  if (!/^[ -~]+$/.test(token)) throw wrong; // A browser would not send it.
  const ticket = await ask("POST", "/v1/tickets", undefined, token).catch((error) => {
    throw isRefusal(error) ? wrong : error;
  });
  await redeemTicket(ticket.code);
}

/**
 * signOnAddress returns the public address, or "" if the harness offers no sign-on.
 * @returns {Promise<string>}
 */
export async function signOnAddress() {
  try {
    return (await ask("GET", "/web/sign-in")).url;
  } catch (error) {
    if (isTemporary(error)) throw error;
    return "";
  }
}

export function chooseAccountNext() {
  localStorage.setItem(chooseAccountItem, "true");
}

export async function goToIssuer() {
  const chooseAccount = localStorage.getItem(chooseAccountItem) !== null;
  const { url, verifier } = await ask("POST", "/web/sign-in", { chooseAccount });
  const state = new URL(url).searchParams.get("state");
  sessionStorage.setItem(attemptItem, JSON.stringify({ verifier, state, place: here() }));
  location.assign(url);
}

/** @param {Record<string, string>} answer */
export async function finishAtIssuer({ code, state, error }) {
  const attempt = JSON.parse(takeFromTab(attemptItem) ?? "null");
  if (!attempt || attempt.state !== state) throw new Error("This sign-in was not begun in this tab, or has been used.");
  history.replaceState(null, "", attempt.place); // Unlike a navigation, this cannot leave the origin.
  try {
    if (error) throw issuerError(error);
    const { key } = await ask("POST", "/web/callback", { code, state, verifier: attempt.verifier });
    localStorage.removeItem(chooseAccountItem);
    keepKey(key);
  } catch (failure) {
    chooseAccountNext(); // Otherwise the issuer would bring a refused account straight back.
    throw failure;
  }
}

/** @param {string} code */
function issuerError(code) {
  if (code === "access_denied") return new Error("The sign-in was cancelled, or the sign-on service refused it.");
  const printable = code.slice(0, 64).replace(/[^ -~]/g, "?");
  return new Error(`The sign-on service answered with the error "${printable}". Try again, or tell an admin.`);
}
