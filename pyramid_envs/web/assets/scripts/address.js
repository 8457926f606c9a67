// The part of the address after "#", such as game=3f2a&move=17.

export const fromAddress = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

export function moveInAddress(otherwise) {
  return /^\d+$/.test(fromAddress("move")) ? Number(fromAddress("move")) : otherwise;
}

const PAUSE = 350; // browsers refuse a page that changes its address more often
let pending = null;
let resting = false;

/** Each game is a step for the browser's Back. */
export function enterAddress(game) {
  if (game !== fromAddress("game"))
    history.pushState(null, "", `#${new URLSearchParams({ game })}`);
}

/** Fields that are null are left out. */
export function toAddress(fields) {
  pending = fields;
  if (!resting) write();
}

function write() {
  resting = pending?.game === fromAddress("game"); // or there is nothing, or the person has gone on
  if (!resting) return;
  const given = Object.entries(pending).filter(([, value]) => value !== null);
  history.replaceState(null, "", `#${new URLSearchParams(given)}`);
  pending = null;
  setTimeout(write, PAUSE);
}

addEventListener("hashchange", () => (pending = null));
