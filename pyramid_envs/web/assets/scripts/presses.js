// What the person did with a finger, a mouse or a key, where the browser's events say otherwise.

const SOON = 1000; // milliseconds
const NEAR = 32; // pixels
const NEAR_A_MOVE = 100; // for a finger, whose second tap strays further once the board has changed
let down = null;
let earlier = null;

/** The press behind a click, or null for a key. It `isRepeat` if it may be half of a double click. */
export function pressOf(click) {
  if (!click.detail) return null;
  // A browser moves a finger's click onto the nearest target, but leaves its `pointerdown` alone.
  const { clientX: x, clientY: y, timeStamp: time, pointerType } = down ?? click;
  const isRepeat =
    earlier !== null &&
    time - earlier.time < SOON &&
    Math.hypot(x - earlier.x, y - earlier.y) < earlier.reach;
  return { x, y, time, isRepeat, isFinger: pointerType === "touch" };
}

/** Call when a press has had an effect. */
export function notePress(press, hasMoved) {
  earlier = press && { ...press, reach: hasMoved && press.isFinger ? NEAR_A_MOVE : NEAR };
}

/** How far a press lies outside an element. */
export function distance({ x, y }, element) {
  const { left, right, top, bottom } = boxOf(element);
  return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
}

/** On the screen, and without the stroke, which Firefox would count. */
export function boxOf(element) {
  if (!element.getBBox) return element.getBoundingClientRect();
  const [{ x, y, width, height }, { a, d, e, f }] = [element.getBBox(), element.getScreenCTM()];
  return new DOMRect(a * x + e, d * y + f, a * width, d * height);
}

function isNearMiss(click) {
  const [button, press] = [click.target.closest("main button"), pressOf(click)];
  return button && press && distance(press, button) > 0;
}

const isHeld = ({ repeat, key, target }) =>
  repeat && ["enter", " ", "u"].includes(key.toLowerCase()) && !target.closest("dialog, aside");

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("pointerdown", (event) => (down = event), true);
addEventListener("pointercancel", () => (down = null), true);
addEventListener("click", () => (down = null));
addEventListener("click", (click) => isNearMiss(click) && swallow(click), true);
addEventListener("keydown", (press) => isHeld(press) && swallow(press), true);
