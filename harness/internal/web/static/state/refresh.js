import { messageOf, poll } from "../net/api.js";
import { update } from "./store.js";

// A read can cost a plugin a request to a service with a rate limit.
const refreshMillis = 15_000;

/**
 * keepFresh reads a value now, from time to time, and whenever the tab comes into view, until the signal ends.
 * @template T
 * @param {import("./pages.js").Fetched<T>} into
 * @param {() => Promise<T | undefined>} read It returns nothing for a value that is out of date already.
 * @param {AbortSignal} signal
 */
export function keepFresh(into, read, signal) {
  const refresh = async () => {
    try {
      const value = await read();
      if (value !== undefined) update(() => Object.assign(into, { value, failure: "" }));
    } catch (error) {
      update(() => (into.failure = messageOf(error)));
    }
  };
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  poll(refresh, signal, refreshMillis);
}
