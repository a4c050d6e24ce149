import { key } from "./credential.js";
import { root } from "./root.js";

/**
 * url returns the address, in the browser, of one of the harness's paths.
 * @param {string} path
 */
export const url = (path) => root + path;

// RequestError has the code of a refusal. It is temporary if a restart of the harness would explain it.
export class RequestError extends Error {
  /**
   * @param {string} message
   * @param {{code?: string, temporary?: boolean}} kind
   */
  constructor(message, { code = "", temporary = false }) {
    super(message);
    this.code = code;
    this.temporary = temporary;
  }
}

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof RequestError ? error.code : "");

/** @param {unknown} error */
export const isTemporary = (error) => error instanceof RequestError && error.temporary;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

const unreachable = () => new RequestError("The harness cannot be reached.", { temporary: true });

/**
 * sentence gives a message a capital and one full stop. A caller's name keeps its letter case, which counts.
 * @param {string} message
 */
export function sentence(message) {
  const text = message.trim();
  const start = /^(user|key):/.test(text) ? text.charAt(0) : text.charAt(0).toUpperCase();
  return start + text.slice(1) + (/[.!?…]$/.test(text) ? "" : ".");
}

let onUnauthorized = () => {};

/**
 * whenUnauthorized names what happens when the harness no longer takes the page's key.
 * @param {() => void} listener
 */
export function whenUnauthorized(listener) {
  onUnauthorized = listener;
}

/**
 * send throws a RequestError unless the reply is a success.
 * @param {string} method
 * @param {string} path
 * @param {{body?: unknown, accept?: string, bearer?: string | null, signal?: AbortSignal}} [options]
 */
export async function send(method, path, { body, accept = "application/json", bearer = key, signal } = {}) {
  /** @type {Record<string, string>} */
  const headers = { Accept: accept };
  if (bearer) headers.Authorization = `Bearer ${bearer}`;
  if (body) headers["Content-Type"] = "application/json";
  // Without "no-store", a browser holds a request back while another for the same address is under way.
  /** @type {RequestInit} */
  const request = { method, headers, body: body ? JSON.stringify(body) : null, signal, cache: "no-store" };
  const response = await fetch(url(path), request).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (error?.code === "unauthorized" && bearer === key) onUnauthorized();
  if (!error?.code && response.status >= 500) throw unreachable();
  // The harness words that refusal for programs.
  if (error?.code === "unauthorized" && bearer) error.message = "your sign-in has ended";
  const message = error?.message ?? `the request was refused with status ${response.status}`;
  throw new RequestError(sentence(message), { code: error?.code, temporary: error?.code === "shutting_down" });
}

/**
 * exact keeps a number as it was written where JavaScript would round it, so that a card shows what will run.
 * @param {string} name
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
export function exact(name, value, context) {
  const differs = typeof value === "number" && context && String(value) !== context.source;
  return differs ? /** @type {any} */ (JSON).rawJSON(context.source) : value;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {typeof exact} [reviver]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, reviver) {
  const response = await send(method, path, { body });
  if (response.status === 204) return null;
  const text = await response.text().catch(() => {
    throw unreachable();
  });
  return JSON.parse(text, reviver);
}

/** @param {string} path */
export const get = (path) => call("GET", path);

/** @param {string} id */
export const sessionPath = (id) => `/v1/sessions/${encodeURIComponent(id)}`;

/** @param {number} millis */
export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/**
 * repeat makes a request until the harness has answered it, or until it is no longer wanted.
 * @template T
 * @param {(isRepeat: boolean) => Promise<T>} request It is told of a repeat, since an earlier one may have arrived.
 * @param {() => boolean} [wanted]
 * @returns {Promise<T | undefined>}
 */
export async function repeat(request, wanted = () => true) {
  for (let attempt = 0; wanted(); attempt++) {
    try {
      return await request(attempt > 0);
    } catch (error) {
      if (!isTemporary(error)) throw error;
    }
    await sleep(Math.min(250 * 2 ** attempt, 2000));
  }
  return undefined;
}

/**
 * poll reads now, and then again and again while the tab is in view, until the signal ends. A failed read is skipped.
 * @param {() => Promise<unknown>} read
 * @param {AbortSignal} signal
 */
export async function poll(read, signal, millis = 2000) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    if (isFirst || !document.hidden) await read().catch(() => {});
    await sleep(millis);
  }
}
