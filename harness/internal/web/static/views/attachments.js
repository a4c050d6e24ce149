import { download, isImage, loadImage } from "../state/attachments.js";
import { guarded } from "../state/store.js";
import { h } from "../vendor/preact.js";
import { size } from "./format.js";
import { icon } from "./icons.js";
import { visible } from "./parts.js";

/**
 * attachmentList shows images as pictures and other files by name. A click saves one.
 * @param {import("../state/state.js").State} state
 * @param {string} session
 * @param {import("../state/types.js").Attachment[]} attachments
 */
export function attachmentList(state, session, attachments) {
  if (attachments.length === 0) return null;
  return h("ul", { class: "attachments", "aria-label": "Attachments" }, attachments.map((attachment) => {
    const name = visible(attachment.name);
    const image = state.chat.images.get(attachment.id);
    const ref = (/** @type {unknown} */ shown) => shown && isImage(attachment) && loadImage(session, attachment);
    const onClick = guarded(() => download(session, attachment));
    return h("li", { ref },
      h("button", { type: "button", class: image ? "picture" : "file", title: `Save ${name}`, onClick },
        image ? h("img", { src: image, alt: name }) : fileLabel(attachment)));
  }));
}

/** @param {{name: string, size: number}} file */
export const fileLabel = (file) =>
  [icon("file"), h("span", { class: "name" }, visible(file.name)), h("span", { class: "quiet" }, size(file.size))];
