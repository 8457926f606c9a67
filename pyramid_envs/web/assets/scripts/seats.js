// Who sits where: a list of the usual players, and a field for a name such as mcts:500.

import { byId, chip, html } from "./dom.js";
import { PERSON } from "./line.js";

const OTHER = "another…";

/** Fields stay in place, so that none loses the focus. They call `choose(seat, name, isFinished)`. */
export function showSeats(players, fit, choose) {
  const fields = byId("seats").children;
  while (fields.length > players.length) byId("seats").lastChild.remove();
  while (fields.length < players.length) byId("seats").append(seatField(fields.length, choose));
  players.forEach((name, seat) => {
    const [, list, typed] = fields[seat].children;
    if (!name) typed.hidden = false;
    const chosen = typed.hidden ? name : OTHER;
    const option = (value) =>
      html("option", { value, selected: value === chosen }, value === PERSON ? "a person" : value);
    list.replaceChildren(...[...new Set([PERSON, ...fit.bots, chosen, OTHER])].map(option));
    list.setAttribute("aria-invalid", Boolean(objectionTo(name, fit)));
  });
}

/** Why a seat's player will not do, or "". */
export function complaint(players, fit) {
  const seat = players.findIndex((name) => objectionTo(name, fit));
  return seat < 0 ? "" : `Who plays p${seat}? ${objectionTo(players[seat], fit)}`;
}

const objectionTo = (name, { objections }) =>
  name ? Object.hasOwn(objections, name) && objections[name] : "Type the name of a bot";

function seatField(seat, choose) {
  const typed = html("input", {
    hidden: "",
    placeholder: "mcts:500",
    autocapitalize: "none",
    "aria-label": `Bot for p${seat}`,
    oninput: () => choose(seat, typed.value.trim(), false),
    onchange: () => choose(seat, typed.value.trim(), true),
  });
  const list = html("select", {
    onchange: () => {
      typed.hidden = list.value !== OTHER;
      const name = typed.hidden ? list.value : typed.value.trim();
      choose(seat, name, name !== "");
    },
  });
  return html("label", {}, chip(seat), list, typed);
}
