// One position on the screen: the headline, the board, the cards and what has just happened.

import { arrangement, keepLegible } from "./arrange.js";
import { drawArrows } from "./arrows.js";
import { byId, chip, html, svg, withChips } from "./dom.js";
import { noticePlaces } from "./motion.js";

let shown = null;
let arrows = [];

export function showFrame(frame, players, { glide = false } = {}) {
  const settle = glide && shown ? noticePlaces(byId("picture")) : null;
  [shown, arrows] = [frame, []];
  byId("headline").replaceChildren(...withChips(frame.headline));
  byId("prompt").textContent = frame.prompt;
  byId("dice").replaceChildren(...frame.dice.map((die) => paint(svg("svg", {}), die)));
  paint(byId("board"), frame.board);
  byId("cards").replaceChildren(
    ...frame.cards.map((card, seat) => cardOf(card, seat, players?.[seat])),
  );
  tell(...frame.told);
  fit();
  settle?.();
}

export function tell(...sentences) {
  byId("told").replaceChildren(...sentences.map((words) => html("p", {}, ...withChips(words))));
  showLatest();
}

export function showArrows(moves) {
  arrows = moves;
  drawArrows(arrows);
}

/** The markup is the game's own drawing, and holds nothing that a person wrote. */
function paint(element, part) {
  element.setAttribute("viewBox", part.box.join(" "));
  element.innerHTML = part.svg;
  return element;
}

function cardOf(card, seat, player = "") {
  const name = html("bdi", { title: player }, player);
  const note = html("span", { class: "note", style: `--letters: ${card.note.length}` }, card.note);
  const heading = html("h3", {}, chip(seat), name, note);
  const classes = `card seat-${seat} ${card.lit ? "lit" : ""} ${card.lost ? "lost" : ""}`;
  return html("div", { class: classes }, heading, paint(svg("svg", {}), card.body));
}

function fit() {
  if (!shown) return;
  const table = byId("table");
  const below = getComputedStyle(table).getPropertyValue("--room-below"); // if the page scrolls
  const left = document.documentElement.clientHeight - table.offsetTop - below;
  const room = {
    width: table.clientWidth,
    height: below ? left : table.clientHeight,
    scrolls: !!below,
  };
  const [board, card] = [shown.board, shown.cards[0].body].map(({ box }) => ({
    width: box[2],
    height: box[3],
  }));
  const arrange = (taken) => {
    const height = room.height - taken;
    const found = arrangement({ ...room, height }, board, card, shown.cards.length);
    byId("picture").style.flexDirection = found.direction;
    byId("stage").style.width = `${board.width * found.boardScale}px`;
    byId("cards").style.gridTemplateColumns =
      `repeat(${found.columns}, ${card.width * found.cardScale}px)`;
  };
  arrange(0);
  // A keypad's height follows from the board's width. Making room for it may give it another row.
  if (!byId("keypad").hidden) for (const _ of [1, 2]) arrange(byId("keypad").offsetHeight);
  keepLegible(byId("picture"));
  keepLegible(byId("dice"));
  drawArrows(arrows);
  showLatest();
}

const showLatest = () => (byId("told").scrollTop = byId("told").scrollHeight);

new ResizeObserver(() => requestAnimationFrame(fit)).observe(byId("table"));
