// Pieces glide to their new places. A piece is known by its looks alone.

const DURATION = 220;
const STILL = matchMedia("(prefers-reduced-motion: reduce)");

/** Call before the picture changes. It gives a function to call after. */
export function noticePlaces(picture) {
  if (STILL.matches) return () => {};
  const before = pieces(picture);
  return () => {
    const after = pieces(picture);
    const left = missingFrom(after, before);
    let gliding = null;
    for (const piece of missingFrom(before, after)) {
      const origin = left.findIndex(({ looks }) => looks === piece.looks);
      // A stack comes before its parts, which glide by themselves only if it is new.
      if (origin < 0 || gliding?.contains(piece.group)) continue;
      glide(piece, left.splice(origin, 1)[0]);
      gliding = piece.group;
    }
  };
}

function pieces(picture) {
  return [...picture.querySelectorAll("g[transform]")].map((group) => {
    const looks = group.innerHTML.replace(/<rect[^>]*data-spot[^>]*><\/rect>/g, "");
    const place = group.getScreenCTM();
    return { group, looks, place, key: [place.e, place.f].map(Math.round) + looks };
  });
}

function missingFrom(these, others) {
  const keys = new Set(these.map(({ key }) => key));
  return others.filter(({ key }) => !keys.has(key));
}

function glide({ group, place }, origin) {
  const toParent = group.parentNode.getScreenCTM().inverse();
  const transform = [origin.place, place].map((matrix) => {
    const { a, b, c, d, e, f } = toParent.multiply(matrix);
    return `matrix(${[a, b, c, d, e, f]})`;
  });
  group.animate({ transform }, { duration: DURATION, easing: "ease-out" });
}
