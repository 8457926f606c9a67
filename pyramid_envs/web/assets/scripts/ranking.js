// The marked decisions of one seat or of all, the costliest first.

import { byId, chip, html, reveal } from "./dom.js";
import { markOf } from "./move-list.js";

export class Ranking {
  #review = { notes: [] };
  #ranked = [];
  #names = [];
  #consider;

  constructor(consider) {
    this.#consider = consider;
    byId("whose").onchange = () => this.show(this.#review);
  }

  /** A person who plays against bots wants their own decisions, until they choose others. */
  meet({ seats, players, people }) {
    const names = Array.from({ length: seats }, (_, seat) => `p${seat} ${players?.[seat] ?? ""}`);
    if (`${names}` === `${this.#names}`) return;
    this.#names = names;
    byId("whose").replaceChildren(
      ...["All seats", ...names].map((name) => html("option", {}, name)),
    );
    if (people?.length === 1) byId("whose").selectedIndex = 1 + people[0];
  }

  /** Notes that put no cost on a decision stay in the order of play. */
  show(review) {
    const { notes, ranking, grades, isPartial } = (this.#review = review);
    const chosen = byId("whose").selectedIndex - 1;
    const own = notes.filter(({ seat }) => chosen < 0 || seat === chosen);
    const lost = own.reduce((sum, { loss }) => sum + (loss ?? 0), 0);
    this.#ranked = own.filter(({ mark }) => mark).sort((a, b) => (b.loss ?? 0) - (a.loss ?? 0));
    byId("marks").hidden = byId("decision").hidden = notes.length === 0;
    const extent = isPartial ? ` up to move ${notes.length - 1}` : "";
    byId("marks-title").textContent = `${ranking}${extent}: ${this.#ranked.length || "none"}`;
    byId("lost").textContent =
      grades && chosen >= 0
        ? `lost ${(100 * lost).toFixed(1)}% ${isPartial ? "so far" : "in all"}`
        : "";
    byId("marked").replaceChildren(...this.#ranked.map((note) => this.#row(note)));
  }

  highlight(at) {
    [...byId("marked").children].forEach((row, place) => {
      const isCurrent = this.#ranked[place].number === at;
      row.classList.toggle("current", isCurrent);
      if (isCurrent) reveal(row);
    });
  }

  /** Down the list or up it. From a move that is not listed, to the costliest. */
  step(at, direction) {
    const place = this.#ranked.findIndex(({ number }) => number === at);
    const note = this.#ranked[place < 0 ? 0 : place + direction];
    if (note) this.#consider(note.number, note.preferred);
  }

  #row({ number, seat, played, preferred, mark, cost }) {
    const instead = html("em", {}, ` instead: ${preferred}`);
    const words = html("span", { class: "name" }, played, " ", markOf(mark), instead);
    const parts = [html("small", {}, number), chip(seat), words, html("span", {}, cost)];
    const onclick = () => this.#consider(number, preferred);
    return html("li", {}, html("button", { onclick }, ...parts));
  }
}
