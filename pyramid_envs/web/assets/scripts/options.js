// A game's options as form fields. Each field's kind follows from the option's value.

import { html } from "./dom.js";

export function optionField({ name, meaning, value, choices }) {
  const label = name.replace(/^num_/, "").replaceAll("_", " ");
  return html(
    "label",
    {},
    html("span", {}, label),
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
  if (Array.isArray(value))
    return html("input", { name, value: value.join(", "), "data-list": "" });
  return html("input", { name, value, inputmode: "numeric" });
}

/** What a field holds, or null for the default. Whether it will do is for the game to say. */
export function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  const typed = (word) => (/^-?\d+$/.test(word) ? Number(word) : word);
  if ("list" in field.dataset) return (field.value.match(/[^\s,[\]]+/g) ?? []).map(typed);
  return field.value.trim() === "" ? null : typed(field.value.trim());
}
