// A game as a tree that only grows. A node is a `move`, or a seating: the `players` from there on,
// and the `seed` of their dice. The root is a seating.
//
// A node's `key` follows from the way to it, so two tabs that add the same node agree on it.
// Its `position` follows from the moves alone, and `number` counts them.

export class Tree {
  nodes = new Map();
  #children = new Map();

  get root() {
    return this.#childrenOf({ key: "" })[0];
  }

  /** With no `parent`, the root. */
  addSeating(parent, players, seed) {
    const { key = "", position = "", number = 0 } = parent ?? {};
    const seating = { players: players ?? null, seed };
    return this.#add(key, seating, { position, number });
  }

  addMove(parent, move) {
    const position = digest([parent.position, move]);
    return this.#add(parent.key, { move }, { position, number: parent.number + 1 });
  }

  /** A node that is there already stays as it is. */
  adopt(node) {
    if (!this.nodes.has(node.key)) {
      this.nodes.set(node.key, node);
      const siblings = [...this.#childrenOf({ key: node.parent }), node];
      this.#children.set(node.parent, siblings.sort(oldestFirst));
    }
    return this.nodes.get(node.key);
  }

  /** From the root. */
  pathTo(node) {
    const path = [];
    for (; node; node = this.nodes.get(node.parent)) path.push(node);
    return path.reverse();
  }

  /** The latest move that was tried from here, if any. */
  next(node) {
    return this.#childrenOf(node).findLast(isMove);
  }

  endOf(node) {
    while (this.next(node)) node = this.next(node);
    return node;
  }

  /** Where each line ends, the oldest first. A later seating is no line until a move follows it. */
  get ends() {
    const isEnd = (node) => !this.next(node) && (isMove(node) || !node.parent);
    const ends = [...this.nodes.values()].filter(isEnd);
    return ends.sort((a, b) => oldestFirst(this.forkOf(a), this.forkOf(b)));
  }

  /** The node at which the way to this one leaves all older lines. */
  forkOf(node) {
    const isFork = (each) =>
      !isMove(each) || this.#childrenOf({ key: each.parent }).find(isMove) !== each;
    return this.pathTo(node).findLast(isFork);
  }

  #childrenOf({ key }) {
    return this.#children.get(key) ?? [];
  }

  #add(parent, content, place) {
    const key = digest([parent, content]);
    return this.adopt({ key, parent, ...content, ...place, time: Date.now() });
  }
}

export const isMove = (node) => "move" in node;

const oldestFirst = (a, b) => a.time - b.time || a.number - b.number;

/** FNV-1a, of 64 bits. */
export function digest(value) {
  let hash = 0xcbf29ce484222325n;
  for (const character of JSON.stringify(value))
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0))) * 0x100000001b3n);
  return hash.toString(36);
}
