// The lines of the game in view, to choose among.

import { byId, html } from "./dom.js";
import { PERSON, seatingOf } from "./line.js";
import { isMove } from "./tree.js";

export function showLines({ game: { tree }, head, setup }) {
  const { ends } = tree;
  const rows = ends.map((end, index) => [end.key, `${index + 1}: ${described(tree, end, setup)}`]);
  if (!ends.includes(head)) rows.push([head.key, `A new one, after move ${head.number}`]);
  const list = byId("lines");
  list.parentElement.hidden = rows.length < 2;
  // Options stay in place, or the list would close under the pointer whenever a bot moved.
  while (list.length > rows.length) list.lastChild.remove();
  while (list.length < rows.length) list.append(html("option", {}));
  rows.forEach(([value, text], index) => Object.assign(list[index], { value, text }));
  list.value = head.key;
}

/** In a game with secrets, a move's name may be one. */
function described(tree, end, { hasSecrets }) {
  const [path, fork] = [tree.pathTo(end), tree.forkOf(end)];
  const opening = fork.parent && path.slice(path.indexOf(fork)).find(isMove);
  return [
    opening ? `from ${opening.number}.${hasSecrets ? "" : ` ${opening.move}`}` : "from the start",
    `${end.number} moves`,
    seatingOf(path)
      .players?.map((name) => (name === PERSON ? "person" : name))
      .join(" v "),
  ]
    .filter(Boolean)
    .join(" · ");
}
