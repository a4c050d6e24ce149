// A key that was traded for the token stays in its tab. A person's key is shared by the tabs of this origin and port.
const tabKey = "oharness-key";
const personKey = "oharness-person-key";

// key is read once. So whatever a page holds is sent as the caller who wrote it, even after another has signed in.
export let key = sessionStorage.getItem(tabKey) ?? localStorage.getItem(personKey);

export const isPersonal = () => key !== null && key === localStorage.getItem(personKey);

export function keepInTab(newKey) {
  key = newKey;
  sessionStorage.setItem(tabKey, key);
}

export function shareWithTabs(newKey) {
  key = newKey;
  sessionStorage.removeItem(tabKey);
  localStorage.setItem(personKey, key);
}

// forgetKeys returns the person's key, if there was one.
export function forgetKeys() {
  const forgotten = localStorage.getItem(personKey);
  sessionStorage.removeItem(tabKey);
  localStorage.removeItem(personKey);
  return forgotten;
}

// onKeyChanged tells of a sign-in or a sign-out in another tab.
export function onKeyChanged(listener) {
  const check = () => {
    if (key !== (sessionStorage.getItem(tabKey) ?? localStorage.getItem(personKey))) listener();
  };
  addEventListener("storage", check);
  addEventListener("pageshow", check); // Back can bring a page that has missed the event.
}
