// For a game whose picture has nothing to click: a button for each action, under the board.
// Each keeps its place whether or not it is legal, so none shifts under the pointer.

import { byId, html } from "./dom.js";

/** `names` are by action. If there are none, there were too many, and only legal ones are shown. */
export function showKeypad(names, choices, button) {
  const legal = new Map(choices.map((choice) => [choice.action, choice]));
  const key = (name, action) =>
    legal.has(action) ? button(legal.get(action)) : html("button", { disabled: true }, name);
  byId("keypad").replaceChildren(...(names.length ? names.map(key) : choices.map(button)));
}

/** Call when a line opens. Without `names`, there is no keypad. */
export function layOutKeypad(names) {
  const pad = byId("keypad");
  // A name may take two lines.
  const widths = (name) => [name.length / 2 + 1, ...name.split(" ").map(({ length }) => length)];
  const letters = Math.max(0, ...(names ?? []).flatMap(widths));
  pad.hidden = !names;
  pad.classList.toggle("scrolling", names?.length === 0);
  pad.style.setProperty("--letters", letters);
  showKeypad(names ?? [], [], () => {});
}
