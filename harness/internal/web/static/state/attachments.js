// An attachment is fetched with the page's key, which an image or a link could not send.
import { send, sessionPath } from "../net/api.js";
import { state } from "./state.js";
import { update } from "./store.js";

/** @import { Attachment } from "./types.js" */

const keepDownloadMillis = 60_000;

/** @param {Attachment} attachment */
export const isImage = ({ mediaType }) => /^image\/(png|jpeg|gif|webp)$/.test(mediaType);

/**
 * fetchBlob gives all but an image a type that a browser never runs.
 * @param {string} session
 * @param {Attachment} attachment
 */
async function fetchBlob(session, attachment) {
  const path = `${sessionPath(session)}/attachments/${encodeURIComponent(attachment.id)}`;
  const bytes = await (await send("GET", path, { accept: "*/*" })).arrayBuffer();
  const type = isImage(attachment) ? attachment.mediaType : "application/octet-stream";
  return URL.createObjectURL(new Blob([bytes], { type }));
}

/**
 * loadImage leaves an image that cannot be fetched as its name. A click on that tells the reason.
 * @param {string} session
 * @param {Attachment} attachment
 */
export async function loadImage(session, attachment) {
  const { images } = state.chat;
  if (images.has(attachment.id)) return;
  images.set(attachment.id, "");
  const address = await fetchBlob(session, attachment).catch(() => "");
  update(() => images.set(attachment.id, address));
}

/**
 * @param {string} session
 * @param {Attachment} attachment
 */
export async function download(session, attachment) {
  const href = await fetchBlob(session, attachment);
  Object.assign(document.createElement("a"), { href, download: attachment.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), keepDownloadMillis);
}
