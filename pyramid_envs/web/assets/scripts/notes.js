// What a review or a policy has to say: the marked decisions, and the moves of the one in view.

import { byId, chip, html, withChips } from "./dom.js";
import { markOf } from "./move-list.js";

/** The costliest first. Notes that put no cost on a decision stay in the order of play. */
export function showMarked(notes, consider) {
  const marked = notes.filter(({ mark }) => mark).sort((a, b) => (b.loss ?? 0) - (a.loss ?? 0));
  const title = notes.some(({ chances }) => chances)
    ? "Costliest decisions"
    : "Where the policy disagrees";
  byId("marks").hidden = byId("decision").hidden = notes.length === 0;
  byId("marks-title").textContent = `${title}: ${marked.length || "none"}`;
  byId("marked").replaceChildren(...marked.map((note) => markedRow(note, consider)));
}

function markedRow({ number, seat, played, preferred, mark, cost }, consider) {
  const words = html(
    "span",
    { class: "name" },
    played,
    " ",
    markOf(mark),
    html("em", {}, ` instead: ${preferred}`),
  );
  const parts = [html("small", {}, number), chip(seat), words, html("span", {}, cost ?? "")];
  return html("li", {}, html("button", { onclick: () => consider(number, preferred) }, ...parts));
}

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
