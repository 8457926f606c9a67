// A game that the server holds, as the viewer needs it.

import { ask, STALE, UNKNOWN } from "./api.js";
import { withProgress } from "./notices.js";
import { shelve, shelved } from "./shelf.js";

export const PERSON = "human";
const FRAMES_KEPT = 200;

const newId = () => crypto.getRandomValues(new Uint32Array(1))[0].toString(16);

export class ServedGame {
  first = 0;
  moves = [];
  isSeated = false; // whether all its players can play here
  onChange = () => {}; // told whether moves were taken back
  #frames = new Map();
  #drawing = Promise.resolve();
  #wanted = null;
  #changing = Promise.resolve();
  #advancing = null;

  /** `parent` is the game and move that it branches from. `inFile` holds until a person moves. */
  constructor({ id, parent = null, inFile = false }) {
    Object.assign(this, { id, parent, inFile });
  }

  /** `record` is JSON text or a file. */
  static create(record, signal, parent) {
    return new ServedGame({ id: newId(), parent }).#put(record, signal);
  }

  static fromFile(record, signal) {
    return new ServedGame({ id: newId(), inFile: true }).#put(record, signal);
  }

  static async resumed(id, signal) {
    const game = new ServedGame(shelved().find((each) => each.id === id) ?? { id });
    await game.sync(signal);
    return game;
  }

  /** An id that is the same up to its "~" gets the same dice. */
  undoneCopy(signal) {
    const record = { ...this.record, moves: this.record.moves.slice(0, this.undoTo) };
    const id = `${this.id.split("~")[0]}~${newId()}`;
    const parent = { game: this.id, move: this.moves.length - 1 };
    return new ServedGame({ id, parent }).#put(JSON.stringify(record), signal);
  }

  get isOver() {
    return this.turn === null;
  }

  get waitsForServer() {
    return this.isSeated && !this.isOver && this.turn !== PERSON;
  }

  get waitsForPerson() {
    return this.isSeated && this.turn === PERSON;
  }

  async sync(signal) {
    this.#adopt(await this.#ask("GET", "", {}, signal));
  }

  shelve() {
    const { id, parent, inFile, title, players, standing, record } = this;
    const playing = !this.isOver && !inFile;
    shelve({ id, parent, inFile, title, players, standing, record, playing, time: Date.now() });
  }

  /** Pictures are asked for one at a time. A request that a later one overtakes gives null. */
  async frame(number) {
    this.#wanted = number;
    const draw = async () => {
      if (this.#frames.has(number) || number !== this.#wanted)
        return this.#frames.get(number) ?? null;
      const { revision } = this;
      const frame = await this.#read("GET", "/frame", { number });
      return revision === this.revision ? this.#keep(number, frame) : draw();
    };
    return (this.#drawing = this.#drawing.then(draw, draw));
  }

  play(move) {
    this.inFile = false;
    return this.#change("/move", { move });
  }

  undo() {
    return this.#change("/undo");
  }

  advance() {
    const work = (signal) =>
      this.#change("/advance", {}, signal).catch((error) => {
        if (error.status !== STALE) throw error;
        return this.sync(signal); // another tab has asked for the same move
      });
    this.#advancing ??= withProgress(`Waiting for ${this.turn}`, work).finally(
      () => (this.#advancing = null),
    );
    return this.#advancing;
  }

  hint(by, number, signal) {
    return this.#read("POST", "/hint", { by, number }, signal);
  }

  /** Notes on as many moves from `first` as the server gets through in a moment. */
  review(by, first, signal) {
    return this.#read("POST", "/review", { by, first }, signal);
  }

  /** Changes go one at a time, so that this tab never finds itself stale. */
  #change(path, fields, signal) {
    const run = async () => this.#adopt(await this.#ask("POST", path, fields, signal));
    return (this.#changing = this.#changing.then(run, run));
  }

  /** A question that crosses one of this tab's own changes is asked again. */
  async #read(...question) {
    const { revision } = this;
    try {
      return await this.#ask(...question);
    } catch (error) {
      if (error.status === STALE) await this.#changing.catch(() => {});
      if (error.status !== STALE || revision === this.revision) throw error;
      return this.#read(...question);
    }
  }

  /** A server that has been restarted, or has closed this game to make room, is given it again. */
  async #ask(method, path, fields = {}, signal = undefined) {
    const query = { ...fields, revision: this.revision ?? "" };
    const request = () =>
      ask(method, `tables/${encodeURIComponent(this.id)}${path}`, { query, signal });
    try {
      return await request();
    } catch (error) {
      const { record } = shelved().find(({ id }) => id === this.id) ?? this;
      if (error.status !== UNKNOWN || !record) throw error;
      await this.#put(JSON.stringify(record), signal);
      return request();
    }
  }

  async #put(body, signal) {
    this.#adopt(await ask("PUT", `tables/${encodeURIComponent(this.id)}`, { body, signal }));
    return this;
  }

  #adopt({ latest, ...summary }) {
    const differing = this.moves.findIndex(
      (move, number) => move?.name !== summary.moves[number]?.name,
    );
    const kept = differing < 0 ? Infinity : differing - 1;
    for (const number of this.#frames.keys()) if (number > kept) this.#frames.delete(number);
    Object.assign(this, summary, { standing: latest.standing });
    this.#keep(this.moves.length - 1, latest);
    this.onChange(kept !== Infinity);
  }

  #keep(number, frame) {
    this.#frames.set(number, frame);
    if (this.#frames.size > FRAMES_KEPT) this.#frames.delete(this.#frames.keys().next().value);
    return frame;
  }
}
