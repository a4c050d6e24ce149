import { h } from "../vendor/preact.js";

/**
 * pageHead stays in view, with the one status line of a page.
 * @param {string} title
 * @param {import("../state/pages.js").Fetched<unknown>} content
 */
export function pageHead(title, { value, failure }, progress = "") {
  const stale = value ? " What you see may be out of date." : "";
  const status = failure ? failure + stale : value ? progress : "Loading…";
  return h("header", { class: "page-head" },
    h("h1", null, title),
    h("p", { id: "page-status", role: "status", class: failure ? "failed" : "quiet" }, status));
}
