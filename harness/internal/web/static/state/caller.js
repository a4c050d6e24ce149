import { codeOf, get, send } from "../net/api.js";
import { keepInTab } from "../net/credential.js";
import { state } from "./state.js";
import { update } from "./store.js";

/** @param {string} [owner] */
export const isOwn = (owner) => !state.caller || !owner || owner === state.caller.name;

// signIn finds out who the caller is, and reports whether the harness lets them in.
export async function signIn() {
  const code = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (code) {
    history.replaceState(null, "", location.pathname + location.search);
    keepInTab((await (await send("POST", "/web/login", { body: { code }, bearer: null })).json()).key);
  }
  try {
    const caller = await get("/web/caller");
    update(() => (state.caller = caller));
  } catch (error) {
    if (codeOf(error) === "unauthorized" || codeOf(error) === "forbidden") return false;
    if (codeOf(error) !== "not_found") throw error;
  }
  return true;
}
