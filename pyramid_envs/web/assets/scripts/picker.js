// Making a move: its spots in turn, by pointer or by keys, and buttons for the rest.

import { byId, html, svg } from "./dom.js";
import { ignoreRepeats } from "./repeats.js";

const REACH = 18; // how far a finger may miss, in pixels
const SURE_SIZE = { finger: 44, mouse: 24 }; // a smaller spot is too easily hit by mistake
const HAND_HELD = matchMedia("(pointer: coarse), (width < 960px)");
const FEW = 2; // as few moves as this all get buttons
const IN_A_ROW = 3; // a game that ever has more buttons gets more room for them, and keeps it
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Picker {
  #choices = [];
  #picked = [];
  #byKeys = false; // whether the focus should follow the move as it is made
  #play;

  constructor(play) {
    this.#play = play;
    ignoreRepeats();
    byId("picture").onclick = (event) => this.#click(event);
    byId("picture").onkeydown = (event) => this.#press(event);
    addEventListener("pointerdown", () => (this.#byKeys = false));
    addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
      if (target.closest("dialog") || ctrlKey || metaKey) return;
      if (key === "Enter" || key === " ")
        this.#byKeys = target.closest("#picture, #choices") !== null;
      if (key === "Escape" && this.#picked.length) this.#pick([]);
      if (key.toLowerCase() === "m") this.#focus();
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

  /** Unless the spot `isMeant` beyond doubt, a move that it completes waits for its button. */
  #choose(name, isMeant) {
    const step = this.#picked.indexOf(name);
    if (step >= 0) this.#pick(this.#picked.slice(0, step));
    else if (this.#open.some(({ spots }) => spots[this.#picked.length] === name))
      this.#pick([...this.#picked, name], isMeant);
    else this.#pick([name]);
  }

  #pick(spots, isMeant = false) {
    this.#picked = spots;
    const [only, ...others] = this.#open;
    const complete = isMeant && !others.length && only.spots.length === spots.length;
    if (complete && !only.confirmed && !only.cost) this.#make(only);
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
    if (buttons.length > IN_A_ROW) byId("dock").classList.add("roomy");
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

  /** Of spots that lie one within another, such as a piece and its cell, the inner one is hit. */
  #click({ clientX, clientY, pointerType }) {
    const spots = [...byId("picture").querySelectorAll(":is(.picked, .open, .other)[data-spot]")];
    const away = (spot) => distance(spot, clientX, clientY);
    const hit = nearest(
      spots.filter((spot) => away(spot) === 0),
      breadth,
      Infinity,
    );
    const isOpen = (spot) => spot.matches(".open");
    const spot = hit ?? nearest(spots.filter(isOpen), away, REACH);
    if (!spot) return this.#pick([]);
    const byFinger = pointerType === "touch" || HAND_HELD.matches;
    const isLarge = breadth(spot) >= SURE_SIZE[byFinger ? "finger" : "mouse"];
    const holdsOthers = spots.some((other) => other !== spot && holds(spot, other));
    this.#choose(spot.dataset.spot, spot === hit && isLarge && !holdsOthers);
  }

  #press(event) {
    const { key, target } = event;
    if (!target.matches("[data-spot]")) return;
    if (key === "Enter" || key === " ") {
      this.#byKeys = true;
      this.#choose(target.dataset.spot, true);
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

function breadth(spot) {
  const { width, height } = spot.getBoundingClientRect();
  return Math.min(width, height);
}

function holds(spot, other) {
  const { x, y, width, height } = other.getBoundingClientRect();
  return distance(spot, x + width / 2, y + height / 2) === 0;
}

/** How far `to` lies in a direction, with any way to the side counting double. */
function detour(from, to, [east, south]) {
  const [a, b] = [from, to].map((spot) => spot.getBoundingClientRect());
  const [dx, dy] = [b.left + b.right - a.left - a.right, b.top + b.bottom - a.top - a.bottom];
  const ahead = dx * east + dy * south;
  return ahead > 2 ? ahead + 2 * Math.abs(dx * south - dy * east) : Infinity;
}
