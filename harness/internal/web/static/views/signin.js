import { root } from "../net/root.js";
import { goToIssuer } from "../net/signin.js";
import { signInWithToken, signOut, typeToken } from "../state/caller.js";
import { guarded } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { fold } from "./parts.js";

/** @import { State } from "../state/state.js" */

/**
 * @param {State} state
 * @param {import("../vendor/preact.js").Child} notice
 */
export function signInView(state, notice) {
  const { news, address } = state.signIn;
  return h("article", { class: "sign-in" },
    h("div", { class: "brand" }, h("strong", null, "OHarness")),
    h("h1", null, "Sign in"),
    news && h("p", { id: "news", role: "status" }, news),
    notice,
    address
      ? [signOnOffer(state.signIn), fold(state, { key: "token" }, "Use the harness's token", () => tokenForm(state))]
      : tokenForm(state));
}

/**
 * The issuer returns only to the public address, where a page of another has left no verifier.
 * @param {State["signIn"]} signIn
 */
function signOnOffer({ address, place }) {
  const { origin, pathname } = new URL(address);
  if (origin !== location.origin || pathname !== (root || "/")) {
    return h("a", { id: "sign-on", class: "button primary", href: address + place }, `Sign in at ${address}`);
  }
  return h("button", { id: "sign-on", class: "primary", onClick: guarded(goToIssuer) }, "Sign in with your account");
}

/** @param {State} state */
function tokenForm({ signIn }) {
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = (event) => typeToken(event.currentTarget.value);
  return h("form", { onSubmit: guarded(signInWithToken) },
    h("p", { class: "quiet" },
      "Run ", h("code", null, "kubectl harness open NAME"), ", or paste the harness's token. ",
      "The page does not keep it."),
    h("label", { class: "field" }, "Token",
      h("input", { id: "token", type: "password", autocomplete: "off", required: true, value: signIn.token, onInput })),
    h("button", { class: "primary" }, "Sign in"));
}

/**
 * callerView is the foot of the sidebar.
 * @param {State} state
 */
export function callerView({ caller, signIn }) {
  const button = h("button", { id: "sign-out", onClick: signOut }, "Sign out");
  if (!caller) {
    return signIn.hasKey && h("div", { class: "account" }, h("span", { class: "quiet" }, "Token holder"), button);
  }
  return h("div", { id: "caller", class: "account" },
    h("bdi", { title: caller.name }, caller.name), h("span", { class: "quiet" }, caller.role), button);
}
