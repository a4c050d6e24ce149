// Pure functions of the forms on a plugin's page.

/** @import { Form, PlacedForm, PluginPage } from "./pages.js" */

/** @param {Form} form */
export const versionOf = (form) => JSON.stringify([form.action, form.fields]);

/** @param {Form} form */
export const shownFields = (form) => (form.fields ?? []).filter((field) => !field.hidden);

/** @param {import("./pages.js").Field[]} fields */
export const valuesOf = (fields = []) => Object.fromEntries(fields.map(({ name, value = "" }) => [name, value]));

/**
 * holds reports whether a form shows these values as it comes from the plugin.
 * @param {Form} form
 * @param {Record<string, string>} values
 */
export const holds = (form, values) => shownFields(form).every(({ name, value = "" }) => values[name] === value);

/**
 * sectionsOf gives each form a key: its section's title and its label, and its version too if another has both.
 * @param {PluginPage} [page]
 */
export function sectionsOf(page) {
  const sections = page?.view.sections ?? [];
  /** @type {(title: string, form: Form) => string} */
  const nameOf = (title, form) => JSON.stringify([title, form.label]);
  const names = sections.flatMap(({ title = "", forms = [] }) => forms.map((form) => nameOf(title, form)));
  /** @type {(title: string, form: Form) => PlacedForm} */
  const place = (title, form) => {
    const name = nameOf(title, form);
    const isUnique = names.indexOf(name) === names.lastIndexOf(name);
    return { key: isUnique ? name : name + versionOf(form), title, form };
  };
  return sections.map(({ title = "", text = "", warning = false, forms = [] }) =>
    ({ title, text, warning, forms: forms.map((form) => place(title, form)) }));
}

/** @param {PluginPage} [page] */
export const formsOf = (page) => sectionsOf(page).flatMap((section) => section.forms);

/**
 * buttonID is the id of the button that submits a form.
 * @param {PlacedForm} placed
 */
export const buttonID = ({ key }) => `submit-${encodeURIComponent(key)}`;
