// A double click or a key held down is one action: its repeats would make the next decision too.

const SOON = 500; // milliseconds
const NEAR = 16; // pixels
let last = null;

export function ignoreRepeats() {
  addEventListener("click", (click) => (isSecond(click) ? swallow(click) : (last = click)), true);
  addEventListener("keydown", (press) => isHeld(press) && swallow(press), true);
}

/** A click by a key has no `detail`. Not every browser counts taps in it. */
function isSecond({ target, detail, timeStamp, clientX, clientY }) {
  if (!last || !detail || !target.closest("main")) return false;
  const isNear = Math.hypot(clientX - last.clientX, clientY - last.clientY) < NEAR;
  return isNear && (detail === 2 || timeStamp - last.timeStamp < SOON);
}

const isHeld = ({ repeat, key, target }) =>
  repeat && ["enter", " ", "u"].includes(key.toLowerCase()) && !target.closest("dialog, aside");

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}
