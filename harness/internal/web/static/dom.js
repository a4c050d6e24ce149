// el makes an element. A child that is a string becomes text, and one that is false, null or empty is left out.
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const byID = (id) => document.getElementById(id);

export function notify(text = "") {
  Object.assign(byID("notice"), { textContent: text, hidden: !text });
}

// guarded returns an event handler that shows the failure of its action.
export const guarded = (action) => async (event) => {
  event?.preventDefault();
  try {
    notify();
    await action(event);
  } catch (error) {
    notify(error.message);
  }
};

// visible spells out the characters that would hide or reorder text.
export const visible = (text) =>
  text.replace(/[\p{Cf}\p{Zl}\p{Zp}\u007f-\u009f]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);
