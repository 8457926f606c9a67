// What a review or a policy says of the decision in view.

import { byId, html, withChips } from "./dom.js";

/** `note` is about move `number`, the one that the list highlights. */
export function showDecision(number, note, considered, consider) {
  const rows = note?.alternatives ?? [];
  const focused = byId("alternatives").contains(document.activeElement);
  byId("decision-title").replaceChildren(
    ...withChips(rows.length ? `Move ${number}, by p${note.seat}` : `Move ${number}`),
  );
  byId("remark").textContent = rows.length
    ? note.remark
    : note
      ? "No decision here."
      : "Nothing to say of this one.";
  byId("alternatives").replaceChildren(
    ...rows.map((row) => alternativeRow(row, note, considered, consider)),
  );
  if (focused)
    byId("alternatives").querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
}

function alternativeRow({ name, figure, share }, { number, played }, considered, consider) {
  const pressed = name === considered;
  const button = html(
    "button",
    { "aria-pressed": String(pressed), onclick: () => consider(number, pressed ? null : name) },
    html("span", { class: "name", title: name }, name === played ? `${name} (played)` : name),
    html("span", {}, figure),
  );
  button.style.setProperty("--share", `${100 * share}%`);
  return html("li", { class: name === played ? "played" : null }, button);
}
