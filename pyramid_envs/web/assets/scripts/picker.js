// Making a move: its spots in turn, by pointer or by keys, and buttons for the rest.

import { byId, html, svg } from "./dom.js";

const REACH = 18; // how far a finger may miss, in pixels
const FEW = 2; // as few moves as this all get buttons
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Picker {
  #choices = [];
  #picked = [];
  #byKeys = false; // whether the focus should follow the move as it is made
  #play;

  constructor(play) {
    this.#play = play;
    byId("picture").onclick = (event) => this.#click(event);
    byId("picture").onkeydown = (event) => this.#press(event);
    addEventListener("pointerdown", () => (this.#byKeys = false));
    addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
      if (target.closest("select, dialog") || ctrlKey || metaKey) return;
      if (key === "Enter" || key === " ")
        this.#byKeys = target.closest("#picture, #choices") !== null;
      if (key === "Escape" && this.#picked.length) this.#pick([]);
      if (key === "m") this.#focus();
    });
  }

  offer(choices) {
    [this.#choices, this.#picked] = [choices, []];
    this.#mark();
  }

  /** The moves that begin with the spots picked. */
  get #open() {
    return this.#choices.filter(({ spots }) =>
      this.#picked.every((name, step) => spots[step] === name),
    );
  }

  #choose(name) {
    const step = this.#picked.indexOf(name);
    if (step >= 0) this.#pick(this.#picked.slice(0, step));
    else if (this.#open.some(({ spots }) => spots[this.#picked.length] === name))
      this.#pick([...this.#picked, name]);
    else this.#pick([name]);
  }

  #pick(spots) {
    this.#picked = spots;
    const [only, ...others] = this.#open;
    const complete = spots.length && !others.length && only.spots.length === spots.length;
    if (complete && !only.confirmed) this.#make(only);
    else this.#mark();
  }

  #make({ name }) {
    this.offer([]);
    this.#play(name);
  }

  #mark() {
    const [open, step] = [this.#open, this.#picked.length];
    const labelled = new Set();
    for (const spot of byId("picture").querySelectorAll("[data-spot]")) {
      const name = spot.dataset.spot;
      const leading = open.filter(({ spots }) => spots[step] === name);
      const isFirst = this.#choices.some(({ spots }) => spots[0] === name);
      const state = this.#picked.includes(name)
        ? "picked"
        : leading.length
          ? "open"
          : isFirst
            ? "other"
            : "";
      const ending =
        leading.length === 1 && leading[0].spots.length === step + 1 ? leading[0] : null;
      // Of pieces that are alike, the first stands for all.
      dress(
        spot,
        state === "picked" && labelled.has(name) ? "other" : state,
        ending?.words ?? name,
        !labelled.has(name),
      );
      spot.classList.toggle("costly", Boolean(ending?.cost));
      labelled.add(name);
    }
    const buttons = open
      .filter(({ spots }) => spots.length === step || open.length <= FEW)
      .map((choice) =>
        html("button", { class: "primary", onclick: () => this.#make(choice) }, choice.words),
      );
    const cost = open.find(({ spots, cost }) => cost && spots.length === step + 1)?.cost;
    byId("choices").replaceChildren(
      ...buttons,
      ...(cost ? [html("small", {}, `Dotted blue costs ${cost}`)] : []),
    );
    byId("picture").classList.toggle("midway", step > 0);
    if (this.#byKeys) this.#focus();
  }

  #focus() {
    const [spot, button] = [this.#stops()[0], byId("choices").querySelector("button")];
    const order = this.#open.length === 1 ? [button] : [this.#stops(".open")[0], button, spot];
    order.find(Boolean)?.focus();
  }

  #stops(kind = "") {
    return [...byId("picture").querySelectorAll(`${kind}[tabindex]`)];
  }

  #click({ clientX, clientY }) {
    const within = (kind, reach) => {
      const spots = [...byId("picture").querySelectorAll(`[data-spot].${kind}`)];
      return nearest(spots, (spot) => distance(spot, clientX, clientY), reach);
    };
    const spot =
      within("picked", 0) ?? within("open", 0) ?? within("other", 0) ?? within("open", REACH);
    if (spot) this.#choose(spot.dataset.spot);
    else this.#pick([]);
  }

  #press(event) {
    const { key, target } = event;
    if (!target.matches("[data-spot]")) return;
    if (key === "Enter" || key === " ") {
      this.#byKeys = true;
      this.#choose(target.dataset.spot);
    } else if (key in DIRECTIONS) {
      nearest(
        this.#stops(),
        (spot) => detour(target, spot, DIRECTIONS[key]),
        Number.MAX_VALUE,
      )?.focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}

function dress(spot, state, label, isStop) {
  const marked = state === "open" || state === "picked";
  spot.setAttribute("class", state);
  spot.replaceChildren(...(marked ? [svg("title", {}, label)] : []));
  for (const [name, value] of Object.entries({
    tabindex: 0,
    role: "button",
    "aria-pressed": state === "picked",
  })) {
    if (marked && isStop) spot.setAttribute(name, value);
    else spot.removeAttribute(name);
  }
}

function nearest(spots, measure, limit) {
  return spots.filter((spot) => measure(spot) <= limit).sort((a, b) => measure(a) - measure(b))[0];
}

function distance(spot, x, y) {
  const { left, right, top, bottom } = spot.getBoundingClientRect();
  return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
}

/** How far `to` lies in a direction, with any way to the side counting double. */
function detour(from, to, [east, south]) {
  const [a, b] = [from, to].map((spot) => spot.getBoundingClientRect());
  const [dx, dy] = [b.left + b.right - a.left - a.right, b.top + b.bottom - a.top - a.bottom];
  const ahead = dx * east + dy * south;
  return ahead > 2 ? ahead + 2 * Math.abs(dx * south - dy * east) : Infinity;
}
