// The list of moves. A row stands for the position after its move.

import { byId, chip, html, reveal } from "./dom.js";

export class MoveList {
  #list = byId("moves");
  #keys = [];
  #first = 0;
  #clicked = null;

  constructor(goTo) {
    this.#list.onclick = ({ target }) => {
      this.#clicked = target.closest("li");
      if (this.#clicked) goTo(this.#clicked.value);
    };
    new ResizeObserver(() => this.#list.querySelectorAll("[aria-current]").forEach(reveal)).observe(
      this.#list,
    );
  }

  /** Rows that have not changed stay, so a long game costs no more to follow than a short one. */
  show(first, moves) {
    const keys = moves.map((move) => JSON.stringify(move));
    const differing = keys.findIndex((key, index) => key !== this.#keys[index]);
    const kept = differing < 0 ? keys.length : differing;
    while (this.#list.children.length > kept) this.#list.lastChild.remove();
    moves.slice(kept).forEach((move, index) => this.#list.append(row(first + kept + index, move)));
    [this.#first, this.#keys] = [first, keys];
  }

  highlight(number) {
    const current = this.#row(number);
    this.#list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    current.setAttribute("aria-current", "step");
    // A row that has been clicked stays under the pointer, for the second click of a double.
    if (current !== this.#clicked) reveal(current);
    this.#clicked = null;
  }

  mark(notes) {
    for (const mark of this.#list.querySelectorAll(".mark")) mark.remove();
    for (const { number, mark } of notes) if (mark) this.#row(number).append(markOf(mark));
  }

  #row(number) {
    return this.#list.children[number - this.#first];
  }
}

export const markOf = ({ sign, kind }) => html("b", { class: "mark", title: kind }, sign);

function row(number, move) {
  const words = html("span", { class: "name" }, move?.name ?? "start");
  const decided = move?.seat != null;
  const parts = [
    html("small", {}, move ? number : ""),
    decided ? chip(move.seat) : html("i", {}),
    words,
  ];
  return html("li", { value: String(number), class: decided ? null : "chance" }, ...parts);
}
