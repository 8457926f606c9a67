// A game's options as form fields. Each field's kind follows from the option's value.

import { html } from "./dom.js";

export const labelOf = (name) => name.replace(/^num_/, "").replaceAll("_", " ");

export function optionField({ name, meaning, value, choices }) {
  return html(
    "label",
    {},
    html("span", {}, labelOf(name)),
    control(name, value, choices),
    html("small", {}, meaning),
  );
}

function control(name, value, choices) {
  if (choices.length) {
    return html(
      "select",
      { name },
      ...choices.map((choice) => html("option", { selected: choice === value }, choice)),
    );
  }
  if (typeof value === "boolean") return html("input", { name, type: "checkbox", checked: value });
  const kind = Array.isArray(value) ? { "data-list": "" } : { inputmode: "numeric" };
  return html("input", { name, value: written(value), ...kind });
}

const written = (value) => (Array.isArray(value) ? value.join(", ") || "[]" : value);

/** Show an option's default, unless a person is typing something else. */
export function showDefault(field, value) {
  if (field.type === "text" && ["", field.defaultValue].includes(field.value.trim()))
    field.value = field.defaultValue = written(value);
}

/** What a field holds, or undefined for the default. Whether it will do is for the game to say. */
export function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  const text = field.value.trim();
  const typed = (word) => (/^-?\d+(\.\d+)?$/.test(word) ? Number(word) : word);
  if (text === "") return undefined;
  return "list" in field.dataset ? (text.match(/[^\s,[\]]+/g) ?? []).map(typed) : typed(text);
}
