import { buttonID, sectionsOf, shownFields, versionOf } from "../state/forms.js";
import { cancelConfirmation, discard, draftOf, edit, perform, submit } from "../state/plugin-page.js";
import { guarded } from "../state/store.js";
import { Fragment, h } from "../vendor/preact.js";
import { pageHead } from "./page-head.js";

/** @import { State } from "../state/state.js" */
/** @import { Field, PlacedForm } from "../state/pages.js" */
/** @import { Child } from "../vendor/preact.js" */
/** @typedef {State["pluginPage"]} Shown */

/** @param {State} state */
export const pluginPageTitle = (state) => state.pages.find(({ id }) => id === state.route.id)?.title ?? "Not found";

/** @param {State} state */
export function pluginPageView(state) {
  const shown = state.pluginPage;
  const sections = sectionsOf(shown.page.value);
  const keys = new Set(sections.flatMap(({ forms }) => forms.map(({ key }) => key)));
  const orphans = shown.page.value ? shown.drafts.filter(({ key }) => !keys.has(key)) : [];
  const progress = shown.sending.size > 0 ? "Sending…" : shown.isDone && !state.notice ? "Done." : "";
  return h("article", { class: "page plugin-page" },
    pageHead(pluginPageTitle(state), shown.page, progress),
    orphans.map((draft) => section({ title: draft.title }, [formView(shown, draft), goneNotice(draft)])),
    sections.map((placed) => section(placed, placed.forms.map((form) => formWithDraft(shown, form)))));
}

/**
 * @param {{title: string, text?: string, warning?: boolean}} heading
 * @param {Child[]} forms
 */
function section({ title, text, warning }, forms) {
  return h("section", { key: title || null, class: title ? "box" : null },
    title && h("h2", null, title),
    text && h("p", { class: warning ? "plain warning" : "plain quiet" }, text),
    forms);
}

/**
 * @param {Shown} shown
 * @param {PlacedForm} current
 */
function formWithDraft(shown, current) {
  const draft = draftOf(shown, current.key);
  const hasChanged = draft && versionOf(draft.form) !== versionOf(current.form);
  return h(Fragment, { key: current.key }, formView(shown, draft ?? current), hasChanged && changedNotice(current));
}

/**
 * @param {Shown} shown
 * @param {PlacedForm} placed
 */
function formView(shown, placed) {
  const typed = draftOf(shown, placed.key)?.values;
  const asked = shown.confirming?.key === placed.key ? shown.confirming : null;
  const button = {
    id: buttonID(placed), class: typed ? "primary" : null, "aria-disabled": shown.sending.has(placed.key),
    "aria-label": placed.title ? `${placed.form.label}: ${placed.title}` : null,
  };
  return h("form", { onSubmit: guarded(() => submit(placed)) },
    placed.form.fields?.map((field) => fieldView(placed, field, typed?.[field.name] ?? field.value ?? "")),
    asked ? confirmation(asked) : h("button", button, placed.form.label));
}

/**
 * @param {PlacedForm} placed
 * @param {Field} field
 * @param {string} value
 */
function fieldView(placed, { name, label = name, multiline, hidden }, value) {
  if (hidden) return h("input", { type: "hidden", name, value });
  /** @param {{currentTarget: HTMLInputElement}} event */
  const onInput = (event) => edit(placed, name, event.currentTarget.value);
  return h("label", { class: "field" }, label,
    h(multiline ? "textarea" : "input", { name, value, onInput, autocomplete: "off" }));
}

/** @param {PlacedForm} placed */
function confirmation(placed) {
  /** @param {KeyboardEvent} event */
  const onKeyDown = (event) => event.key === "Escape" && cancelConfirmation(placed);
  return h("div", { class: "confirmation", role: "group", "aria-labelledby": "confirmation", onKeyDown },
    h("p", { id: "confirmation" }, placed.form.confirm),
    h("div", { class: "actions" },
      h("button", { id: "keep", type: "button", onClick: () => cancelConfirmation(placed) }, "Cancel"),
      h("button", { type: "button", class: "danger", onClick: guarded(() => perform(placed)) }, placed.form.label)));
}

/** @param {PlacedForm} current */
function changedNotice(current) {
  const lines = shownFields(current.form).map(({ name, label = name, value = "" }) => `${label}: ${value}`);
  const replace = { "data-target": versionOf(current.form), onClick: guarded(() => submit(current)) };
  return h("div", { class: "conflict" },
    h("p", null, "This has changed since you began to edit it. It now reads:"),
    h("pre", null, lines.join("\n")),
    h("div", { class: "actions" }, h("button", replace, "Replace it with mine"), discardButton(current)));
}

/** @param {PlacedForm} draft */
function goneNotice(draft) {
  return h("div", { class: "conflict" },
    h("p", null, "This is no longer on the page, and your edits are not saved."),
    discardButton(draft));
}

/** @param {PlacedForm} placed */
const discardButton = (placed) => h("button", { onClick: guarded(() => discard(placed)) }, "Discard my edits");
