import { call, get } from "../net/api.js";
import { itemName } from "../net/credential.js";
import { buttonID, formsOf, holds, shownFields, valuesOf } from "./forms.js";
import { initialPluginPage } from "./pages-state.js";
import { keepFresh } from "./refresh.js";
import { state } from "./state.js";
import { afterDraw, focus, update } from "./store.js";

/** @import { Draft, PlacedForm } from "./pages.js" */
/** @typedef {ReturnType<typeof initialPluginPage>} Shown */

// The tab keeps drafts by caller and page, through a reload and a new sign-in.
const draftsPrefix = `${itemName("page-drafts")} `;

/** @param {string} id */
const draftsItem = (id) => draftsPrefix + JSON.stringify([state.caller?.name ?? "", id]);

export function forgetPageDrafts() {
  for (const item of Object.keys(sessionStorage)) if (item.startsWith(draftsPrefix)) sessionStorage.removeItem(item);
}

/**
 * @param {import("./types.js").Route} route
 * @param {AbortSignal} signal
 */
export function enterPluginPage({ id }, signal) {
  const shown = { ...initialPluginPage(), id, drafts: JSON.parse(sessionStorage.getItem(draftsItem(id)) ?? "[]") };
  update(() => (state.pluginPage = shown));
  focus("main");
  keepFresh(shown.page, () => read(shown), signal);
}

/** @param {Shown} shown */
async function read(shown) {
  const { actions } = shown;
  const page = await get(`/v1/pages/${shown.id}`);
  return shown.actions === actions ? page : undefined;
}

/**
 * @param {Shown} shown
 * @param {string} key
 */
export const draftOf = (shown, key) => shown.drafts.find((draft) => draft.key === key);

/**
 * @param {Shown} shown
 * @param {string} key
 * @param {Draft} [draft] One that changes nothing is dropped.
 */
function setDraft(shown, key, draft) {
  const kept = draft && !holds(draft.form, draft.values) ? [draft] : [];
  update(() => (shown.drafts = [...shown.drafts.filter((other) => other.key !== key), ...kept]));
  if (shown.drafts.length > 0) sessionStorage.setItem(draftsItem(shown.id), JSON.stringify(shown.drafts));
  else sessionStorage.removeItem(draftsItem(shown.id));
}

/**
 * @param {PlacedForm} placed
 * @param {string} name
 * @param {string} value
 */
export function edit(placed, name, value) {
  const shown = state.pluginPage;
  const draft = draftOf(shown, placed.key) ?? { ...placed, values: valuesOf(shownFields(placed.form)) };
  update(() => (shown.isDone = false));
  setDraft(shown, placed.key, { ...draft, values: { ...draft.values, [name]: value } });
}

/** @param {PlacedForm} placed */
export function discard(placed) {
  setDraft(state.pluginPage, placed.key);
  keepFocus(placed);
}

/**
 * submit asks the form's question first, if it has one.
 * @param {PlacedForm} placed
 */
export async function submit(placed) {
  if (!placed.form.confirm) return perform(placed);
  update(() => Object.assign(state.pluginPage, { confirming: placed, isDone: false }));
  return afterDraw(() => document.getElementById("keep")?.focus()); // This scrolls the question into view.
}

/** @param {PlacedForm} placed */
export function cancelConfirmation(placed) {
  update(() => (state.pluginPage.confirming = null));
  keepFocus(placed);
}

/**
 * perform sends what is typed in a form, with the action and the hidden values of the given version.
 * @param {PlacedForm} placed
 */
export async function perform(placed) {
  const shown = state.pluginPage;
  if (shown.sending.has(placed.key)) return;
  const typed = draftOf(shown, placed.key)?.values;
  const values = { ...valuesOf(placed.form.fields), ...typed };
  update(() => {
    Object.assign(shown, { confirming: null, isDone: false, actions: shown.actions + 1 });
    shown.sending.add(placed.key);
  });
  keepFocus(placed);
  try {
    const page = await call("POST", `/v1/pages/${shown.id}`, { action: placed.form.action, values });
    update(() => {
      Object.assign(shown.page, { value: page, failure: "" });
      shown.isDone = true;
    });
    settleDraft(shown, placed.key, typed);
  } catch (error) {
    const page = await read(shown).catch(() => undefined); // The cause may be a change that is not shown yet.
    update(() => {
      shown.page.value = page ?? shown.page.value;
      shown.isDone = false;
    });
    throw error;
  } finally {
    update(() => {
      shown.sending.delete(placed.key);
      shown.actions++;
    });
    keepFocus(placed);
  }
}

/**
 * settleDraft drops a draft that has been saved. What was typed meanwhile becomes a draft of the saved version.
 * @param {Shown} shown
 * @param {string} key
 * @param {Record<string, string>} [sent]
 */
function settleDraft(shown, key, sent) {
  const draft = draftOf(shown, key);
  const saved = formsOf(shown.page.value).find((placed) => placed.key === key);
  if (draft?.values === sent) setDraft(shown, key);
  else if (draft && saved) setDraft(shown, key, { ...draft, form: saved.form });
}

/**
 * keepFocus gives a focus whose element has gone to the form's button, or else to the page.
 * @param {PlacedForm} placed
 */
function keepFocus(placed) {
  afterDraw(() => {
    const main = document.getElementById("main");
    if (document.activeElement !== document.body && document.activeElement !== main) return;
    (document.getElementById(buttonID(placed)) ?? main)?.focus({ preventScroll: true });
  });
}
