// The key is shared by the tabs of this harness. Harnesses below different paths of one origin have a key each.
import { root } from "./root.js";

/**
 * itemName returns this harness's name for an item of the browser's storage.
 * @param {string} name
 */
export const itemName = (name) => `oharness-${name}${root}`;

const keyItem = itemName("person-key");
// An older page kept the key that it had traded for the token in its tab.
const olderKeyItem = itemName("key");

export const storedKey = () => localStorage.getItem(keyItem) ?? sessionStorage.getItem(olderKeyItem);

// key does not follow the storage. So whatever a page holds is sent as the caller who wrote it, even after another has
// signed in.
export let key = storedKey();

/** @param {string} newKey */
export function keepKey(newKey) {
  key = newKey;
  localStorage.setItem(keyItem, newKey);
}

export function forgetKey() {
  sessionStorage.removeItem(olderKeyItem);
  localStorage.removeItem(keyItem);
}

/**
 * onKeyChanged tells of a sign-in or a sign-out in another tab.
 * @param {(newKey: string | null) => unknown} listener
 */
export function onKeyChanged(listener) {
  const check = () => key !== storedKey() && listener(storedKey());
  addEventListener("storage", check);
  addEventListener("pageshow", check); // Back can bring a page that has missed the event.
}
