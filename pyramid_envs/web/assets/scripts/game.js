// A game as the browser keeps it: its tree of moves, and what each reviewer said of each position.

import { forget, keep, onOtherTabs, rowsOf } from "./storage.js";
import { digest, Tree } from "./tree.js";

const loaded = new Map();

export const randomId = () => digest([...crypto.getRandomValues(new Uint32Array(2))]);

export class Game {
  tree = new Tree();
  blank = null; // its record, without players or moves
  bookmark = null; // how it was last seen, for the list of games
  onChange = () => {}; // called after each save, by this tab or another
  isKept = true; // whether the last save worked
  #results = new Map(); // by reviewer, and then by position
  #saved = new WeakSet();

  constructor(id) {
    this.id = id;
  }

  /** One that is not kept has no `blank`. */
  static async load(id) {
    if (!loaded.has(id)) loaded.set(id, new Game(id));
    const game = loaded.get(id);
    await rowsOf(id).then(
      (rows) => game.#merge(rows),
      () => (game.isKept = false),
    );
    return game;
  }

  /** The game with this record in it, and the node at which the record ends. */
  static async from({ players, moves, ...blank }, id, seed = id) {
    const game = await Game.load(id);
    const { tree } = Object.assign(game, { blank });
    const root = tree.addSeating(null, players, seed);
    return { game, head: moves.reduce((node, move) => tree.addMove(node, move), root) };
  }

  static async forget(id) {
    await forget(id);
    loaded.delete(id);
  }

  static {
    onOtherTabs(({ game: id, rows }) => {
      const game = loaded.get(id);
      if (game && rows) game.#merge(rows);
      else if (game) game.#saved = new WeakSet(); // if it is played here again, it is kept whole
      game?.onChange();
    });
  }

  get reviewers() {
    return [...this.#results.keys()];
  }

  /** A reviewer's results along these nodes, up to the first that has none. */
  results(by, nodes) {
    const found = nodes.map(({ position }) => this.#results.get(by)?.get(position));
    return found.includes(undefined) ? found.slice(0, found.indexOf(undefined)) : found;
  }

  /** A result has the reviewer that it is `by`, that reviewer's `edition`, a `position` and a `note`. */
  addResult(result) {
    if (!this.#results.has(result.by)) this.#results.set(result.by, new Map());
    this.#results.get(result.by).set(result.position, result);
  }

  /** Keep all that is new. What cannot be kept now is tried again the next time. */
  async save() {
    const isNew = (row) => !this.#saved.has(row);
    const nodes = [...this.tree.nodes.values()].filter(isNew);
    const results = [...this.#results.values()].flatMap((all) => [...all.values()]).filter(isNew);
    const games = [{ blank: this.blank, bookmark: this.bookmark }];
    this.isKept = await keep(this.id, { games, nodes, results }).then(
      () => true,
      () => false,
    );
    if (this.isKept) for (const row of [...nodes, ...results]) this.#saved.add(row);
    this.onChange();
  }

  #merge({ games, nodes, results }) {
    for (const { blank, bookmark } of games) Object.assign(this, { blank, bookmark });
    for (const node of nodes) this.#saved.add(this.tree.adopt(node));
    for (const result of results) (this.addResult(result), this.#saved.add(result));
  }
}
