// The part of the address after "#", such as game=3f2a&move=17.

export const fromAddress = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

/** The move in view, and the alternative that it is being compared with. */
export function placeInAddress(otherwise) {
  const isGiven = /^\d+$/.test(fromAddress("move"));
  return isGiven ? [Number(fromAddress("move")), fromAddress("instead")] : [otherwise, null];
}

// Browsers refuse a page that keeps changing its address, so after a burst it is changed slowly.
const [BURST, PAUSE] = [12, 350];
let allowance = BURST;
let pending = null;

/** Fields that are null are left out. */
export function toAddress(fields) {
  pending = fields;
  if (allowance > 0) write();
}

/** As a step for the browser's Back. */
export function enterAddress(fields) {
  write();
  history.pushState(null, "", fragment(fields));
}

function write() {
  if (
    pending &&
    (pending.game ?? null) === fromAddress("game") &&
    fragment(pending) !== location.hash
  ) {
    history.replaceState(null, "", fragment(pending));
    allowance--;
  }
  pending = null;
}

const fragment = (fields) =>
  `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== null))}`;

setInterval(() => {
  allowance = Math.min(allowance + 1, BURST);
  write();
}, PAUSE);
addEventListener("hashchange", () => (pending = null));
