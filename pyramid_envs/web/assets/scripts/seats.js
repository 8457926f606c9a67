// Who sits where: a list of the usual players, and a field for a name such as mcts:500.

import { byId, chip, html } from "./dom.js";
import { PERSON } from "./served-game.js";

const OTHER = "another…";

/** Fields stay in place, and keep what they hold even if that bot cannot play. */
export function showSeats({ seats, bots, opponent, objections }, wanted) {
  const fields = byId("seats").children;
  while (fields.length > seats) byId("seats").lastChild.remove();
  while (fields.length < seats)
    byId("seats").append(seatField(fields.length, wanted[fields.length] ?? opponent));
  const names = seated();
  const objectionTo = (name) => Object.hasOwn(objections, name) && objections[name];
  [...fields].forEach(({ children: [, list] }, seat) => {
    offer(list, [PERSON, ...bots, list.value, OTHER], list.value);
    list.setAttribute("aria-invalid", Boolean(objectionTo(names[seat])));
  });
  const seat = names.findIndex(objectionTo);
  return seat < 0 ? "" : `Who plays p${seat}? ${objectionTo(names[seat])}`;
}

export function seated() {
  return [...byId("seats").children].map(({ children: [, list, typed] }) =>
    typed.hidden ? list.value : typed.value.trim(),
  );
}

function seatField(seat, player) {
  const label = `Bot for p${seat}`;
  const typed = html("input", { hidden: "", placeholder: "mcts:500", "aria-label": label });
  const list = html("select", {
    onchange: (event) => {
      typed.hidden = list.value !== OTHER;
      if (!typed.hidden && !typed.value) event.stopPropagation(); // there is no name to check yet
    },
  });
  offer(list, [player], player);
  return html("label", {}, chip(seat), list, typed);
}

function offer(list, names, chosen) {
  list.replaceChildren(
    ...[...new Set(names)].map((name) =>
      html(
        "option",
        { value: name, selected: name === chosen },
        name === PERSON ? "a person" : name,
      ),
    ),
  );
}
