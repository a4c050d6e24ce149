// A browser's storage can be full, or hold what another release wrote. The page then goes on without it.

/**
 * @param {Storage} storage
 * @param {string} key
 * @returns {any}
 */
export function load(storage, key) {
  try {
    return JSON.parse(storage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * save reports whether it has stored the value. Null removes the key.
 * @param {Storage} storage
 * @param {string} key
 * @param {unknown} value
 */
export function save(storage, key, value) {
  try {
    if (value === null) storage.removeItem(key);
    else storage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    storage.removeItem(key); // An older value would pass for this one.
    return false;
  }
}
