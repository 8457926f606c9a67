// The part of the address after "#", such as game=3f2a&move=17.

const fields = () => new URLSearchParams(location.hash.slice(1));

export const fromAddress = (name) => fields().get(name);

export function moveInAddress(otherwise) {
  return /^\d+$/.test(fromAddress("move")) ? Number(fromAddress("move")) : otherwise;
}

const PAUSE = 350; // browsers refuse a page that changes its address more often
let pending = null;
let resting = false;

export function toAddress(changes) {
  pending = { ...pending, ...changes };
  if (!resting) write();
}

function write() {
  resting = pending !== null;
  if (!resting) return;
  history.replaceState(
    null,
    "",
    `#${new URLSearchParams({ ...Object.fromEntries(fields()), ...pending })}`,
  );
  pending = null;
  setTimeout(write, PAUSE);
}

addEventListener("hashchange", () => (pending = null));
