// Moves drawn over the picture: a ring on each spot, and arrows from one to the next.

import { byId, svg } from "./dom.js";

/** `shown` lists `{ spots, kind }`, and `kind` is a class: "played" or "suggested". */
export function drawArrows(shown) {
  const origin = byId("arrows").getBoundingClientRect();
  const boxOf = (name) => {
    const spot = byId("picture").querySelector(`[data-spot="${CSS.escape(name)}"]`);
    const { x, y, width, height } = spot.getBoundingClientRect();
    return { x: x - origin.x, y: y - origin.y, width, height };
  };
  const drawn = shown.map(({ spots, kind }) => {
    const boxes = spots.map(boxOf);
    const rings = boxes.map((box) => svg("rect", { ...box, rx: 8 }));
    return svg(
      "g",
      { class: kind },
      ...rings,
      ...boxes.slice(1).map((box, step) => arrow(boxes[step], box)),
    );
  });
  byId("arrows").replaceChildren(...drawn);
}

function arrow(from, to) {
  const [start, tip] = [from, to].map(({ x, y, width, height }) => ({
    x: x + width / 2,
    y: y + height / 2,
  }));
  const length = Math.hypot(tip.x - start.x, tip.y - start.y);
  const angle = (Math.atan2(tip.y - start.y, tip.x - start.x) * 180) / Math.PI;
  const neck = Math.max(length - 18, 12);
  return svg("path", {
    d: `M10,-4H${neck}v-8l18,12l-18,12v-8H10z`,
    transform: `translate(${start.x} ${start.y}) rotate(${angle})`,
  });
}
