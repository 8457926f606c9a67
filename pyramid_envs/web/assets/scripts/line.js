// One line of a game, as the viewer needs it: the way from the root to the `head`, where play goes
// on. A line only gets longer. Undo and "Play on" give another line of the same tree.

import { ask, lookInto } from "./api.js";
import { withProgress } from "./notices.js";
import { isMove } from "./tree.js";

export const PERSON = "human";
const FRAMES_KEPT = 200;

/** It also has the fields of the server's `line` reply, such as `moves`, `turn` and `people`. */
export class Line {
  first = 0;
  nodes = []; // by the number of moves made
  seating = null; // the one that holds at the head
  setup = null; // the server's reply: who can play and review this game
  onGrow = () => {};
  #stopsShort; // whether it is meant to end at its head, where the tree goes on
  #frames = new Map();
  #drawing = Promise.resolve();
  #wanted = null;
  #growing = null;

  /** A `setup` that is known need not be asked for. */
  static async open({ game, head, setup }, signal) {
    const line = Object.assign(new Line(), { game });
    const record = line.#recordTo(head);
    const reply = await ask("line", { record, signal });
    line.setup = setup ?? (await lookInto(record, record.players ?? [], signal));
    line.#stopsShort = Boolean(game.tree.next(head));
    await line.#arrive(head, reply);
    signal.throwIfAborted();
    return line;
  }

  get head() {
    return this.nodes.at(-1);
  }

  get address() {
    return this.#addressOf(this.head);
  }

  get isOver() {
    return this.turn === null;
  }

  /** Whether all its players can play here. */
  get isSeated() {
    return Boolean(this.players) && Object.keys(this.setup.objections).length === 0;
  }

  get waitsForServer() {
    return this.isSeated && !this.isOver && this.turn !== PERSON;
  }

  get waitsForPerson() {
    return this.isSeated && this.turn === PERSON && !this.#growing;
  }

  /** How many moves came before a person's last decision up to move `number`; -1 if there is none. */
  beforeDecision(number) {
    const decisions = this.moves.slice(1, number + 1);
    return decisions.findLastIndex(({ seat }) => this.people.includes(seat));
  }

  /** The node from which these players go on after `number` moves, with the same dice. */
  rewound(number) {
    const { players, seed } = this.seating;
    const node = this.nodes[number];
    return number >= this.seating.number ? node : this.game.tree.addSeating(node, players, seed);
  }

  /** Pictures are asked for one at a time. A request that a later one overtakes gives null. */
  async frame(number) {
    this.#wanted = number;
    const draw = async () => {
      if (this.#frames.has(number) || number !== this.#wanted)
        return this.#frames.get(number) ?? null;
      return this.#keep(number, await this.ask("position", number));
    };
    return this.#frames.get(number) ?? (this.#drawing = this.#drawing.then(draw, draw));
  }

  /** A person's move. It is kept before the server hears of it. */
  play(move) {
    return this.#grow(async () => {
      const node = this.game.tree.addMove(this.head, move);
      await this.game.save();
      await this.#follow(node);
    });
  }

  /** A roll or a bot's move. Where one has been made from here before, it is the same. */
  advance() {
    const { tree } = this.game;
    const work = async (signal) => {
      if (tree.next(this.head)) return this.#follow(tree.next(this.head), signal);
      const query = { seed: this.seating.seed };
      const reply = await ask("advance", { record: this.record, query, signal });
      await this.#arrive(tree.addMove(this.head, reply.record.moves.at(-1)), reply);
    };
    return this.#grow(() => withProgress(`Waiting for ${this.turn}`, work));
  }

  /** Ask the server about the first `number` moves. */
  ask(what, number, query, signal) {
    const record = { ...this.record, moves: this.record.moves.slice(0, number) };
    return ask(what, { record, query, signal });
  }

  #grow(step) {
    return (this.#growing ??= step().finally(() => (this.#growing = null)));
  }

  async #follow(node, signal) {
    await this.#arrive(node, await ask("line", { record: this.#recordTo(node), signal }));
  }

  #recordTo(node) {
    const path = this.game.tree.pathTo(node);
    const moves = path.filter(isMove).map(({ move }) => move);
    return { ...this.game.blank, players: seatingOf(path).players, moves };
  }

  /** The fields that lead back to a node. A `line` is followed to its end, and `upto` is not. */
  #addressOf(node) {
    const stopsShort = this.#stopsShort && this.game.tree.next(node);
    return { game: this.game.id, [stopsShort ? "upto" : "line"]: node.key };
  }

  /** A move is kept before it is shown. */
  async #arrive(head, { latest, ...reply }) {
    const [{ title, players }, { headline: standing }] = [reply, latest];
    const address = this.#addressOf(head);
    this.game.bookmark = { address, title, players, standing, at: head.number, time: Date.now() };
    await this.game.save();
    const path = this.game.tree.pathTo(head);
    for (const node of path) this.nodes[node.number] = node;
    Object.assign(this, reply, { seating: seatingOf(path) });
    this.#keep(head.number, latest);
    this.onGrow();
  }

  #keep(number, frame) {
    this.#frames.set(number, frame);
    if (this.#frames.size > FRAMES_KEPT) this.#frames.delete(this.#frames.keys().next().value);
    return frame;
  }
}

export const seatingOf = (path) => path.findLast((node) => !isMove(node));
