import { call, get } from "./api.js";
import { el, guarded } from "./dom.js";
import { Form } from "./form.js";

export async function showPage(main, id) {
  const path = `/v1/pages/${id}`;
  new PluginPage(main, path).draw(await get(path));
}

// PluginPage draws a plugin's page anew after each action. A form with unsaved edits, a draft, stays as it is.
class PluginPage {
  #main;
  #path;
  #page;
  #forms = [];
  #submitting = new Set();

  constructor(main, path) {
    this.#main = main;
    this.#path = path;
  }

  draw(page, outcome) {
    const restoreFocus = this.#rememberFocus();
    const open = (title, description) => new Form(title, description, (form) => this.#submit(form));
    const sections = (page.view.sections ?? []).map(({ title, text, forms = [] }) =>
      ({ title, text, forms: forms.map((description) => open(title, description)) }));
    const { drafts, orphans } = this.#matchDrafts(sections.flatMap((section) => section.forms));

    const formElements = (current) => {
      const draft = drafts.get(current);
      if (!draft) return [current.element];
      return draft.sameVersion(current) ? [draft.element] : [draft.element, this.#changedNotice(draft, current)];
    };
    this.#main.replaceChildren(el("article", { className: "page" },
      el("h1", {}, page.title),
      outcome && el("p", { className: "active", role: "status" }, outcome),
      orphans.map((draft) => sectionElement(draft, [draft.element, this.#goneNotice(draft)])),
      sections.map((section) => sectionElement(section, section.forms.flatMap(formElements)))));

    this.#page = page;
    this.#forms = [...orphans, ...sections.flatMap((section) => section.forms).map((form) => drafts.get(form) ?? form)];
    restoreFocus();
  }

  // matchDrafts maps current forms to the drafts that take their places. The orphans are the drafts that have none.
  #matchDrafts(currentForms) {
    const drafts = new Map();
    const orphans = [];
    for (const draft of this.#forms.filter((form) => form.edited)) {
      const place = this.#successorOf(draft, currentForms.filter((form) => !drafts.has(form)));
      if (place) drafts.set(place, draft);
      else orphans.push(draft);
    }
    return { drafts, orphans };
  }

  // successorOf trusts a name only if no other form has it, before or after.
  #successorOf(form, candidates) {
    const namesakes = (forms) => forms.filter((other) => form.sameName(other));
    const unique = namesakes(this.#forms).length === 1 && namesakes(candidates).length === 1;
    return namesakes(candidates).find((other) => unique || form.sameVersion(other));
  }

  #rememberFocus() {
    const inputsOf = (form) => [...form.element.querySelectorAll("input, textarea, button")];
    const focused = document.activeElement;
    const before = this.#forms.find((form) => form.element.contains(focused));
    return () => {
      if (!before) return;
      const namesakes = this.#forms.filter((form) => form.sameName(before));
      const after = namesakes.includes(before) ? before : namesakes.length === 1 && namesakes[0];
      if (after) inputsOf(after)[inputsOf(before).indexOf(focused)]?.focus({ preventScroll: true });
    };
  }

  // submit sends what is typed in a form, with the action and hidden values of version.
  async #submit(form, version = form) {
    if (this.#submitting.has(form)) return;
    this.#submitting.add(form);
    const typed = form.values();
    try {
      const values = { ...version.values(), ...form.typedValues() };
      const page = await call("POST", this.#path, { action: version.action, values });
      form.markSaved(typed);
      this.draw(page, "Done.");
    } catch (error) {
      // The cause may be a change that this page does not show yet.
      this.draw(await get(this.#path).catch(() => this.#page));
      throw error;
    } finally {
      this.#submitting.delete(form);
    }
  }

  #changedNotice(draft, current) {
    const fields = current.fields.filter((field) => !field.hidden);
    return el("div", { className: "conflict" },
      el("p", {}, "This has changed since you began to edit it. It now reads:"),
      el("pre", {}, fields.map(({ name, label = name, value = "" }) => `${label}: ${value}`).join("\n")),
      el("button", { onclick: guarded(() => this.#submit(draft, current)) }, "Replace it with mine"),
      this.#discardButton(draft));
  }

  #goneNotice(draft) {
    return el("div", { className: "conflict" },
      el("p", {}, "This is no longer on the page, and your edits are not saved."),
      this.#discardButton(draft));
  }

  #discardButton(draft) {
    const discard = () => {
      this.#forms = this.#forms.filter((form) => form !== draft);
      this.draw(this.#page);
    };
    return el("button", { onclick: guarded(discard) }, "Discard my edits");
  }
}

function sectionElement({ title, text }, forms) {
  return el("section", {}, title && el("h2", {}, title), text && el("p", { className: "plain" }, text), forms);
}
