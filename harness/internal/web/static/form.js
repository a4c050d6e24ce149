import { el, guarded } from "./dom.js";

function fieldElement({ name, label, value = "", multiline, hidden }) {
  if (hidden) return el("input", { type: "hidden", name, value });
  const input = multiline ? el("textarea", { name, value, rows: 4 }) : el("input", { name, value });
  return el("label", {}, label ?? name, input);
}

// Form is a form of a plugin's page. It keeps the action and the hidden values that it was opened with, because a
// plugin may hold a version in them.
export class Form {
  #unedited;

  // title is that of the form's section. onSubmit gets the form.
  constructor(title, { action, label, fields = [] }, onSubmit) {
    this.title = title;
    this.action = action;
    this.label = label;
    this.fields = fields;
    this.element = el("form", { onsubmit: guarded(() => onSubmit(this)) },
      fields.map(fieldElement), el("button", {}, label));
    this.markSaved(this.values());
  }

  values() {
    return Object.fromEntries(new FormData(this.element));
  }

  // typedValues leaves out the hidden ones.
  typedValues() {
    const values = this.values();
    return Object.fromEntries(this.fields.filter((field) => !field.hidden).map(({ name }) => [name, values[name]]));
  }

  markSaved(values) {
    this.#unedited = JSON.stringify(values);
  }

  get edited() {
    return JSON.stringify(this.values()) !== this.#unedited;
  }

  // sameName reports whether the other is this form, perhaps in another version.
  sameName(other) {
    return this.title === other.title && this.label === other.label;
  }

  sameVersion(other) {
    const version = (form) => JSON.stringify([form.action, form.fields]);
    return this.sameName(other) && version(this) === version(other);
  }
}
