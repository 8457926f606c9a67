// Every seat's chances over the game.

import { byId, chip, html, svg } from "./dom.js";

const MARGIN = { left: 38, right: 8, top: 8, bottom: 8 };
const RADII = { slip: 2.5, inaccuracy: 4, mistake: 5.5, blunder: 7 }; // a colour is always a seat's

export class Chart {
  #svg = byId("chart");
  #cursor = svg("line", { class: "cursor" });
  #notes = [];
  #last = 1;
  #at = 0;

  constructor(goTo) {
    const follow = (event) => event.buttons === 1 && goTo(this.#numberAt(event.clientX));
    this.#svg.onpointerdown = this.#svg.onpointermove = follow;
    new ResizeObserver(() => this.#draw()).observe(this.#svg);
  }

  show({ notes, measure, grades = [] }, last) {
    byId("measure").textContent = measure;
    byId("grades").replaceChildren(...grades.map(explained));
    [this.#notes, this.#last] = [notes.filter(({ chances }) => chances), Math.max(last, 1)];
    byId("chances").hidden = this.#notes.length === 0;
    this.#draw();
  }

  point(number) {
    this.#at = number;
    const x = this.#x(number);
    Object.entries({ x1: x, x2: x, y1: this.#y(0), y2: this.#y(1) }).forEach((pair) =>
      this.#cursor.setAttribute(...pair),
    );
    const figures = this.#notes.find((note) => note.number === number)?.figures ?? [];
    byId("legend").replaceChildren(
      ...figures.map((figure, seat) => html("span", {}, chip(seat), ` ${figure}`)),
    );
  }

  #draw() {
    const scale = [0, 0.5, 1].flatMap((chance) => [
      svg("line", {
        x1: this.#x(0),
        x2: this.#x(this.#last),
        y1: this.#y(chance),
        y2: this.#y(chance),
      }),
      svg("text", { x: MARGIN.left - 5, y: this.#y(chance) + 4 }, `${100 * chance}%`),
    ]);
    const curves = (this.#notes[0]?.chances ?? []).map((_, seat) => {
      const points = this.#notes.map(({ number, chances }) => [
        this.#x(number),
        this.#y(chances[seat]),
      ]);
      return svg("polyline", { class: `seat-${seat}`, points: points.join(" ") });
    });
    const dots = this.#notes
      .filter(({ mark }) => mark)
      .map(({ number, seat, chances, mark }) =>
        svg("circle", {
          class: `seat-${seat}`,
          cx: this.#x(number),
          cy: this.#y(chances[seat]),
          r: RADII[mark.kind],
        }),
      );
    this.#svg.replaceChildren(...scale, this.#cursor, ...curves, ...dots);
    this.point(this.#at);
  }

  get #width() {
    return this.#svg.clientWidth - MARGIN.left - MARGIN.right;
  }

  #x(number) {
    return MARGIN.left + (this.#width * number) / this.#last;
  }

  #y(chance) {
    return MARGIN.top + (this.#svg.clientHeight - MARGIN.top - MARGIN.bottom) * (1 - chance);
  }

  #numberAt(clientX) {
    return Math.round(
      ((clientX - this.#svg.getBoundingClientRect().x - MARGIN.left) / this.#width) * this.#last,
    );
  }
}

function explained({ kind, sign, least }) {
  const dot = html("i", { style: `width: ${2 * RADII[kind]}px` });
  return html("span", {}, dot, `${least} ${kind} ${sign}`);
}
