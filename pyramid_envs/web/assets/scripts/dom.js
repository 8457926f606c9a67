// Making elements. Strings become text, never markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const chip = (seat) => html("span", { class: `chip seat-${seat}` }, `p${seat}`);

/** A game's words, with each "p2" in its seat's colour. */
export const withChips = (words) =>
  words.split(/\bp(\d)\b/).map((part, index) => (index % 2 ? chip(part) : part));

/** Scroll a list, and never the page, as little as will show this row. */
export function reveal(row) {
  const list = row.parentElement;
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, lowest));
}
