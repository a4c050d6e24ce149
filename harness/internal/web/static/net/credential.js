// A key that was traded for the token stays in its tab. A person's key is shared by the tabs of this origin and port.
const tabKey = "oharness-key";
const personKey = "oharness-person-key";

// key is read once. So whatever a page holds is sent as the caller who wrote it, even after another has signed in.
export let key = sessionStorage.getItem(tabKey) ?? localStorage.getItem(personKey);

/** @param {string} newKey */
export function keepInTab(newKey) {
  key = newKey;
  sessionStorage.setItem(tabKey, newKey);
}
