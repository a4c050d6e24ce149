import { state } from "./state.js";
import { announce, update } from "./store.js";

const shownMillis = 2000;

/**
 * @param {string} key Names the button that then says "Copied".
 * @param {string} text
 */
export async function copy(key, text) {
  await writeClipboard(text);
  update(() => (state.copied = key));
  announce("Copied.");
  setTimeout(() => {
    if (state.copied !== key) return;
    update(() => (state.copied = ""));
    announce("");
  }, shownMillis);
}

/**
 * writeClipboard also works on plain HTTP, where a page has no navigator.clipboard.
 * @param {string} text
 */
async function writeClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  /** @param {ClipboardEvent} event */
  const fill = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!isCopied) throw new Error("The browser did not let the page copy. Select the text and copy it yourself.");
}
