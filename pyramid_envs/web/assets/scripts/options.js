// A game's options as form fields. Each field's kind follows from the option's default.

import { html } from "./dom.js";

export const labelOf = (name) => name.replace(/^num_/, "").replaceAll("_", " ");

/** It shows what was `chosen`, or else the default. */
export function optionField(option, chosen) {
  const label = html("span", {}, labelOf(option.name));
  const field = control(option, chosen ?? option.value);
  return html("label", {}, label, field, html("small", {}, option.meaning));
}

function control({ name, value, choices }, shown) {
  const option = (choice) => html("option", { selected: choice === shown }, choice);
  if (choices.length)
    return html("select", { name }, ...[...new Set([...choices, shown])].map(option));
  if (typeof value === "boolean") return html("input", { name, type: "checkbox", checked: shown });
  const kind = Array.isArray(value) ? { "data-list": "" } : { inputmode: "numeric" };
  return html("input", { name, value: written(shown), ...kind });
}

const written = (value) => (Array.isArray(value) ? value.join(", ") || "[]" : value);

/** Show an option's default, unless a person has emptied the field to type in it. */
export function showDefault(field, value) {
  if (field.type === "checkbox") field.checked = value;
  else if (field.value || field !== document.activeElement) field.value = written(value);
}

/** What a field holds, or undefined for the default. Whether it will do is for the game to say. */
export function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  const text = field.value.trim();
  const typed = (word) => (/^-?\d+(\.\d+)?$/.test(word) ? Number(word) : word);
  if (text === "") return undefined;
  return "list" in field.dataset ? (text.match(/[^\s,[\]]+/g) ?? []).map(typed) : typed(text);
}
