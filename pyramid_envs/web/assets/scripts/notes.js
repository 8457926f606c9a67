// What a review or a policy says of the decision in view.

import { byId, html, withChips } from "./dom.js";

/** `note` is about move `number`, the one that the list highlights. */
export function showDecision(number, note, isPartial, considered, consider) {
  const rows = note?.alternatives ?? [];
  const focused = byId("alternatives").contains(document.activeElement);
  byId("decision-title").replaceChildren(
    ...withChips(rows.length ? `Move ${number}, by p${note.seat}` : `Move ${number}`),
  );
  const silence = isPartial && !note ? "Not reviewed yet." : "No decision here.";
  byId("remark").textContent = rows.length ? note.remark : silence;
  byId("alternatives").replaceChildren(
    ...rows.map((row) => alternativeRow(row, note, considered, consider)),
  );
  if (focused)
    byId("alternatives").querySelector("[aria-pressed=true]")?.focus({ preventScroll: true });
}

function alternativeRow({ name, figure, share }, { played }, considered, consider) {
  const pressed = name === considered;
  const button = html(
    "button",
    { "aria-pressed": String(pressed), onclick: () => consider(pressed ? null : name) },
    html("span", { class: "name", title: name }, name === played ? `${name} (played)` : name),
    html("span", {}, figure),
  );
  button.style.setProperty("--share", `${100 * share}%`);
  return html("li", { class: name === played ? "played" : null }, button);
}
