import { call } from "./api.js";
import { byID, el, guarded, visible } from "./dom.js";

export const inputOf = (input) => el("pre", {}, visible(JSON.stringify(input, null, 2)));

const outcomes = {
  allowed: "Allowed", denied: "Denied", connected: "Connected", cancelled: "Cancelled",
  interrupted: "Interrupted by a restart", expired: "Not connected in time", failed: "Could not be connected",
};

// card returns a question's element, and the function that replaces its buttons by the outcome.
export function card(question) {
  const answer = (action) => call("POST", `/v1/interactions/${encodeURIComponent(question.id)}`, { action });
  const button = (label, className, act) => el("button", { className, onclick: guarded(act) }, label);
  const hint = el("p", { className: "quiet" });
  const actions = el("div", { className: "actions" });
  const element = el("section", { className: `card ${question.kind}`, tabIndex: -1 });

  async function connect() {
    // A browser opens a tab only during the click, so it is opened first and sent on when the link has come.
    const tab = window.open("", "_blank");
    const { url } = await answer("connect").catch((error) => {
      tab?.close();
      throw error;
    });
    if (!url) return tab?.close();
    if (tab) {
      tab.opener = null;
      tab.location = url;
    }
    hint.replaceChildren("Waiting for your consent. ", el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Open the page again"));
  }

  if (question.kind === "connect") {
    hint.append("The agent waits, and goes on by itself once you have consented.");
    actions.append(button("Connect", "primary", connect), button("Cancel", "", () => answer("cancel")));
    element.append(el("h2", {}, `Connect ${visible(question.service)}`), hint, actions);
  } else {
    actions.append(button("Allow", "primary", () => answer("allow")), button("Deny", "", () => answer("deny")));
    element.append(el("h2", {}, "Allow ", el("code", {}, question.tool), "?"), inputOf(question.input), actions);
  }
  const close = (outcome) => {
    const title = question.kind === "connect" ? question.service : question.tool;
    if (element.contains(document.activeElement)) byID("prompt").focus();
    element.className = "card closed";
    element.replaceChildren(`${outcomes[outcome] ?? outcome}: ${visible(title)}`);
  };
  return { element, close };
}
