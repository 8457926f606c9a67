// Where the cards go around the board, and how large everything is.

const GAP = 8;
const HEADING = 26; // a card's heading is HTML, and keeps its height at any scale
const LARGEST_CARDS = 1.3;
const BOARD_WEIGHT = 0.25; // a much larger board is worth slightly smaller cards
const LEAST_TO_FIT = 0.85; // of its size; what would have to shrink more is scrolled instead
const SMALLEST_TEXT = 12;
const FINE_PRINT_GROWTH = 0.2; // fine print that would need more is left out

/** Of all the ways to set `count` cards beside or below the board, the one that is largest. */
export function arrangement(room, board, card, count) {
  const fitted = largest(room, board, card, count);
  if (!room.scrolls) return fitted;
  const scrolled = largest({ ...room, height: Infinity }, board, card, count);
  return fitted.scale >= LEAST_TO_FIT * scrolled.scale ? fitted : scrolled;
}

function largest(room, board, card, count) {
  // On a page that scrolls, more columns take less height, and are worth a little less size.
  const margin = room.scrolls ? 0.97 : 1;
  let best = null;
  for (let columns = 1; columns <= count; columns++) {
    const cards = block(card, columns, Math.ceil(count / columns));
    for (const way of [beside(room, board, cards), below(room, board, cards)]) {
      const scale = Math.min(way.boardScale, way.cardScale);
      const worth = scale * (way.boardScale / scale) ** BOARD_WEIGHT;
      if (!best || worth > best.worth * margin) best = { ...way, columns, scale, worth };
    }
  }
  return best;
}

/** A grid of cards: the size of what scales, and the pixels of gaps and headings, which do not. */
function block(card, columns, rows) {
  const fixed = { width: (columns - 1) * GAP, height: rows * (HEADING + GAP) - GAP };
  return { width: columns * card.width, height: rows * card.height, fixed };
}

function beside(room, board, cards) {
  const width = room.width - GAP - cards.fixed.width;
  const tallest = (room.height - cards.fixed.height) / cards.height;
  const cardScale = Math.min(width / (board.width + cards.width), tallest, LARGEST_CARDS);
  const boardScale = Math.min(
    (width - cardScale * cards.width) / board.width,
    room.height / board.height,
  );
  return { direction: "row", boardScale, cardScale };
}

function below(room, board, cards) {
  const height = room.height - GAP - cards.fixed.height;
  const widest = (room.width - cards.fixed.width) / cards.width;
  const cardScale = Math.min(height / (board.height + cards.height), widest, LARGEST_CARDS);
  const boardScale = Math.min(
    (height - cardScale * cards.height) / board.height,
    room.width / board.width,
  );
  return { direction: "column", boardScale, cardScale };
}

/** Enlarge text that has been scaled down too far to read, about its middle or above its pips. */
export function keepLegible(picture) {
  const texts = [...picture.querySelectorAll("text")];
  const scales = texts.map((text) => text.getScreenCTM().a);
  texts.forEach((text, index) => {
    const size = Number(text.getAttribute("font-size"));
    const growth = Math.max(0, SMALLEST_TEXT / scales[index] - size);
    text.style.visibility =
      growth > FINE_PRINT_GROWTH * size && text.closest("[data-fine-print]") ? "hidden" : "";
    text.style.fontSize = `${size + growth}px`;
    text.setAttribute("dy", (text.closest("[data-label]") ? -0.2 : 0.36) * growth);
  });
}
