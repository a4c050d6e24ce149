import { call, repeat } from "./api.js";
import { byID, el, guarded, visible } from "./dom.js";

export const inputOf = (input) => el("pre", {}, visible(JSON.stringify(input, null, 2)));

const outcomes = {
  allowed: "Allowed", denied: "Denied", connected: "Connected", cancelled: "Cancelled",
  interrupted: "Interrupted by a restart", failed: "Could not be connected",
};
const expired = { approval: "Expired without an answer", connect: "Not connected in time" };

// card returns a question's element, and the function that replaces its buttons by the outcome.
export function card(question) {
  const post = (body) => call("POST", `/v1/interactions/${encodeURIComponent(question.id)}`, body);
  const button = (label, className, act) => el("button", { className, onclick: guarded(act) }, label);
  const hint = el("p", { className: "quiet" });
  const progress = el("span", { className: "quiet", role: "status" });
  const actions = el("div", { className: "actions" });
  const element = el("section", { className: `card ${question.kind}`, tabIndex: -1 });

  // A later answer takes the place of one that has not got through.
  let latestAnswer = null;

  async function answer(body) {
    latestAnswer = body;
    const attempt = async (isRepeat) => {
      if (isRepeat) progress.textContent = `Your answer, ${body.action}, is sent when the harness is back.`;
      await post(body).catch((error) => {
        // An earlier attempt may have closed the question. Its event tells the outcome.
        if (!isRepeat || error.code !== "interaction_not_pending") throw error;
      });
    };
    try {
      await repeat(attempt, () => latestAnswer === body);
    } finally {
      if (latestAnswer === body) progress.textContent = "";
    }
  }

  function reasonField(deny) {
    const onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      deny();
    };
    return el("input", { ariaLabel: "Reason for denying", placeholder: "Reason, if you deny. The agent reads it.", onkeydown });
  }

  async function connect() {
    // A browser opens a tab only during the click, so it is opened first and sent on when the link has come.
    const tab = window.open("", "_blank");
    const { url } = await post({ action: "connect" }).catch((error) => {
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
    actions.append(button("Connect", "primary", connect), button("Cancel", "", () => answer({ action: "cancel" })), progress);
    element.append(el("h2", {}, `Connect ${visible(question.service)}`), hint, actions);
  } else {
    const deny = () => answer({ action: "deny", reason: reason.value.trim() || undefined });
    const reason = reasonField(guarded(deny));
    actions.append(button("Allow", "primary", () => answer({ action: "allow" })), button("Deny", "", deny), progress);
    element.append(el("h2", {}, "Allow ", el("code", {}, question.tool), "?"), inputOf(question.input), reason, actions);
  }
  const close = ({ outcome, reason }) => {
    latestAnswer = null;
    const verdict = outcome === "expired" ? expired[question.kind] : outcomes[outcome];
    const title = question.kind === "connect" ? question.service : question.tool;
    if (element.contains(document.activeElement)) byID("prompt").focus();
    element.className = "card closed";
    element.replaceChildren(`${verdict ?? outcome}: ${visible(title)}`);
    if (reason) element.append(el("p", { className: "plain" }, `Reason: ${visible(reason)}`));
  };
  return { element, close };
}
