// Making a move: its spots in turn, by pointer or by keys, and buttons for the rest.
//
// A click on the picture makes a move only if it can mean nothing else. Otherwise it selects, and
// the move gets a button.

import { byId, html, svg } from "./dom.js";
import { showKeypad } from "./keypad.js";
import { boxOf, distance, notePress, pressOf } from "./presses.js";

const REACH = 18; // how far a finger may miss, in pixels
const SURE_SIZE = { finger: 44, mouse: 24 }; // a smaller spot is too easily hit by mistake
const HAND_HELD = matchMedia("(pointer: coarse), (width < 960px)");
const FEW = 2; // as few moves as this all get buttons
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Picker {
  #choices = [];
  #keypad = null;
  #picked = [];
  #otherwise = []; // the moves that the last click would have made, had it not selected a piece
  #byKeys = false; // whether the focus should follow the move as it is made
  #play;

  constructor(play) {
    this.#play = play;
    byId("picture").onclick = (click) => {
      if (!click.target.closest("#keypad, .choice")) this.#click(click);
    };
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

  offer(choices, keypad = this.#keypad) {
    [this.#choices, this.#keypad] = [choices, keypad];
    this.#pick([]);
  }

  #beginning(picked) {
    return this.#choices.filter(({ spots }) => picked.every((name, step) => spots[step] === name));
  }

  get #open() {
    return this.#beginning(this.#picked);
  }

  /** The moves that a click on this spot would complete, if it leads to no longer one. */
  #completedBy(name) {
    const moves = this.#beginning([...this.#picked, name]);
    return moves.every(({ spots }) => spots.length === this.#picked.length + 1) ? moves : [];
  }

  #isAmbiguous(name) {
    const beginsOthers = this.#picked.length > 0 && this.#beginning([name]).length > 0;
    return beginsOthers && this.#completedBy(name).length > 0;
  }

  /** True if that made a move, which takes a spot that `isMeant` beyond doubt. */
  #choose(name, isMeant) {
    const [picked, completed] = [this.#picked, this.#completedBy(name)];
    const [only] = completed;
    if (picked.includes(name)) this.#pick(picked.slice(0, picked.indexOf(name)));
    else if (this.#isAmbiguous(name)) this.#pick([name], completed);
    else if (isMeant && completed.length === 1 && !only.confirmed && !only.cost)
      return this.#make(only);
    else this.#pick(this.#beginning([...picked, name]).length ? [...picked, name] : [name]);
    return false;
  }

  #pick(spots, otherwise = []) {
    [this.#picked, this.#otherwise] = [spots, otherwise];
    this.#markSpots();
    this.#showButtons();
    if (this.#byKeys) this.#focus();
  }

  #make({ name }) {
    this.offer([]);
    this.#play(name);
    return true;
  }

  #markSpots() {
    const labelled = new Set();
    for (const spot of byId("picture").querySelectorAll("[data-spot]")) {
      const name = spot.dataset.spot;
      const completed = this.#isAmbiguous(name) ? [] : this.#completedBy(name);
      const ending = completed.length === 1 ? completed[0] : null;
      const isFirst = !labelled.has(name); // of pieces that are alike, the first stands for all
      dress(spot, this.#stateOf(name, isFirst), ending?.words ?? name, isFirst);
      spot.classList.toggle("costly", Boolean(ending?.cost));
      labelled.add(name);
    }
    byId("picture").classList.toggle("midway", this.#picked.length > 0);
  }

  #stateOf(name, isFirst) {
    if (this.#picked.includes(name)) return isFirst ? "picked" : "other";
    if (this.#beginning([...this.#picked, name]).length) return "open";
    return this.#beginning([name]).length ? "other" : "";
  }

  #showButtons() {
    const [open, step] = [this.#keypad ? [] : this.#open, this.#picked.length];
    const areFew = open.length <= FEW && !this.#otherwise.length;
    const offered = open.filter(({ spots }) => areFew || spots.length === step);
    const cost = open.find(({ spots, cost }) => cost && spots.length === step + 1)?.cost;
    const button = (choice) => this.#button(choice);
    byId("choices").replaceChildren(
      ...[...this.#otherwise, ...offered].map(button),
      ...(cost ? [html("small", {}, `Dotted blue costs ${cost}`)] : []),
    );
    if (this.#keypad) showKeypad(this.#keypad, this.#choices, button);
  }

  #button(choice) {
    const onclick = (click) => {
      const press = pressOf(click);
      if (press?.isRepeat) click.currentTarget.animate({ opacity: [0.3, 1] }, 400);
      else notePress(press, this.#make(choice));
    };
    return html("button", { class: "primary choice", onclick }, choice.words);
  }

  #focus() {
    const button = document.querySelector(".choice");
    const isDecided = this.#open.length === 1 || this.#otherwise.length > 0;
    const order = isDecided ? [button] : [this.#stops(".open")[0], button, this.#stops()[0]];
    order.find(Boolean)?.focus();
  }

  #stops(kind = "") {
    return [...byId("picture").querySelectorAll(`${kind}[tabindex]`)];
  }

  /** Of spots that lie one within another, such as a piece and its cell, the inner one is hit. */
  #click(click) {
    const press = pressOf(click);
    const spots = [...byId("picture").querySelectorAll(":is(.picked, .open, .other)[data-spot]")];
    if (!press)
      return spots.includes(click.target) && this.#choose(click.target.dataset.spot, true);
    const away = (spot) => distance(press, spot);
    const hit = nearest(
      spots.filter((spot) => away(spot) === 0),
      breadth,
      Infinity,
    );
    const isOpen = (spot) => spot.matches(".open");
    const spot = hit ?? nearest(spots.filter(isOpen), away, REACH);
    if (!spot) return this.#pick([]);
    const isLarge =
      breadth(spot) >= SURE_SIZE[press.isFinger || HAND_HELD.matches ? "finger" : "mouse"];
    const holdsOthers = spots.some((other) => other !== spot && holds(spot, other));
    const isMeant = spot === hit && isLarge && !holdsOthers && !press.isRepeat;
    notePress(press, this.#choose(spot.dataset.spot, isMeant));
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

function breadth(spot) {
  const { width, height } = boxOf(spot);
  return Math.min(width, height);
}

function holds(spot, other) {
  const { x, y, width, height } = boxOf(other);
  return distance({ x: x + width / 2, y: y + height / 2 }, spot) === 0;
}

/** How far `to` lies in a direction, with any way to the side counting double. */
function detour(from, to, [east, south]) {
  const [a, b] = [from, to].map((spot) => spot.getBoundingClientRect());
  const [dx, dy] = [b.left + b.right - a.left - a.right, b.top + b.bottom - a.top - a.bottom];
  const ahead = dx * east + dy * south;
  return ahead > 2 ? ahead + 2 * Math.abs(dx * south - dy * east) : Infinity;
}
