// The buttons, slider, tabs and keys that move about in a game.

import { byId } from "./dom.js";

const KEYS = {
  Home: "start",
  ArrowLeft: "back",
  " ": "play",
  ArrowRight: "next",
  End: "end",
  p: "previous-mark",
  n: "next-mark",
  h: "hint",
  u: "undo",
  "?": "help-tab",
};

export function connectControls(viewer) {
  byId("start").onclick = () => viewer.jump(0);
  byId("back").onclick = () => viewer.jump(viewer.at - 1);
  byId("play").onclick = () => viewer.togglePlayback();
  byId("next").onclick = () => viewer.jump(viewer.at + 1);
  byId("end").onclick = () => viewer.jump(Infinity);
  byId("slider").oninput = ({ target }) => viewer.jump(Number(target.value));
  byId("previous-mark").onclick = () => viewer.toMark(-1);
  byId("next-mark").onclick = () => viewer.toMark(1);
  for (const tab of byId("tabs").querySelectorAll("button")) tab.onclick = () => openTab(tab);
  addEventListener("keydown", (event) => {
    const button = byId(KEYS[event.key] ?? KEYS[event.key.toLowerCase()]);
    if (!button?.onclick || isTaken(event)) return;
    event.preventDefault();
    button.click();
  });
}

/** Whether the key already means something where it was pressed. */
function isTaken({ key, target, altKey, ctrlKey, metaKey, defaultPrevented }) {
  const owners = ["dialog"];
  if (key.length > 1 || key === " ") owners.push("select, article");
  if (key === " ") owners.push("button");
  return altKey || ctrlKey || metaKey || defaultPrevented || target.closest(owners) !== null;
}

function openTab(chosen) {
  for (const tab of byId("tabs").querySelectorAll("button")) {
    tab.setAttribute("aria-pressed", tab === chosen);
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

export function showPlace(first, at, last) {
  Object.assign(byId("slider"), { min: first, max: last, value: at });
  byId("counter").textContent = `Move ${at} of ${last}`;
}

export const showPlaying = (playing) => (byId("play").textContent = playing ? "Pause" : "Play");

export const chosenPause = () => Number(byId("speed").value);
