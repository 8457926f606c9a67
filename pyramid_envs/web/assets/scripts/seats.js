// Who sits where: a list of the usual players, and a field for a name such as mcts:500.

import { byId, chip, html } from "./dom.js";
import { PERSON } from "./served-game.js";

const OTHER = "another…";

/** Fields stay in place, and keep what they hold unless that bot can no longer play. */
export function showSeats({ seats, bots, opponent }, wanted) {
  const fields = byId("seats").children;
  const names = [PERSON, ...bots, OTHER];
  while (fields.length > seats) byId("seats").lastChild.remove();
  while (fields.length < seats)
    byId("seats").append(seatField(fields.length, wanted[fields.length] ?? opponent, names));
  for (const [, list] of [...fields].map((field) => field.children))
    offer(list, names, names.includes(list.value) ? list.value : opponent);
}

export function seated() {
  return [...byId("seats").children].map(({ children: [, list, typed] }) =>
    typed.hidden ? list.value : typed.value.trim(),
  );
}

function seatField(seat, player, names) {
  const isListed = names.includes(player);
  const typed = html("input", {
    hidden: isListed && "",
    value: !isListed && player,
    placeholder: "mcts:500",
    "aria-label": `Bot for p${seat}`,
  });
  const list = html("select", { onchange: () => (typed.hidden = list.value !== OTHER) });
  offer(list, names, isListed ? player : OTHER);
  return html("label", {}, chip(seat), list, typed);
}

function offer(list, names, chosen) {
  list.replaceChildren(
    ...names.map((name) =>
      html(
        "option",
        { value: name, selected: name === chosen },
        name === PERSON ? "a person" : name,
      ),
    ),
  );
}
