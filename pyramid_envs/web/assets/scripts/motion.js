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
    for (const piece of missingFrom(before, after)) {
      const origin = left.findIndex(({ looks }) => looks === piece.looks);
      if (origin >= 0) glide(piece, left.splice(origin, 1)[0]);
    }
  };
}

function pieces(picture) {
  return [...picture.querySelectorAll("svg > g[transform]")].map((group) => {
    const looks = group.innerHTML.replace(/<rect[^>]*data-spot[^>]*><\/rect>/g, "");
    return {
      group,
      looks,
      place: group.getScreenCTM(),
      key: group.getAttribute("transform") + looks,
    };
  });
}

function missingFrom(these, others) {
  const keys = new Set(these.map(({ key }) => key));
  return others.filter(({ key }) => !keys.has(key));
}

function glide({ group, place }, origin) {
  const toPart = group.ownerSVGElement.getScreenCTM().inverse();
  const transform = [origin.place, place].map((matrix) => {
    const { a, b, c, d, e, f } = toPart.multiply(matrix);
    return `matrix(${[a, b, c, d, e, f]})`;
  });
  group.animate({ transform }, { duration: DURATION, easing: "ease-out" });
}
