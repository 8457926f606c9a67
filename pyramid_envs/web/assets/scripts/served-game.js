// A game that the server holds, as the viewer needs it.

import { ask, STALE, UNKNOWN } from "./api.js";
import { withProgress } from "./notices.js";
import { shelve, shelved } from "./shelf.js";

export const PERSON = "human";
const FRAMES_KEPT = 200;

export class ServedGame {
  first = 0;
  moves = [];
  onChange = () => {}; // given the number of the last move that still stands
  #frames = new Map();
  #drawing = Promise.resolve();
  #wanted = null;
  #changing = Promise.resolve();
  #advancing = null;

  constructor(id) {
    this.id = id;
  }

  /** `record` is JSON text or a file. If `playing`, its players take their seats. */
  static async create(record, playing, signal) {
    const game = new ServedGame(crypto.randomUUID().slice(0, 8));
    await game.#put(record, playing, signal);
    return game;
  }

  get waitsForServer() {
    return this.playing && this.turn !== null && this.turn !== PERSON;
  }

  get waitsForPerson() {
    return this.playing && this.turn === PERSON;
  }

  async sync(signal) {
    this.#adopt(await this.#ask("GET", "", {}, signal));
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
      const { record, playing } = shelved().find(({ id }) => id === this.id) ?? this;
      if (error.status !== UNKNOWN || !record) throw error;
      await this.#put(JSON.stringify(record), playing, signal);
      return request();
    }
  }

  async #put(body, playing, signal) {
    this.#adopt(
      await ask("PUT", `tables/${encodeURIComponent(this.id)}`, {
        query: { playing },
        body,
        signal,
      }),
    );
  }

  #adopt({ latest, ...summary }) {
    const differing = this.moves.findIndex(
      (move, number) => move?.name !== summary.moves[number]?.name,
    );
    const kept = differing < 0 ? Infinity : differing - 1;
    for (const number of this.#frames.keys()) if (number > kept) this.#frames.delete(number);
    Object.assign(this, summary);
    this.#keep(this.moves.length - 1, latest);
    shelve({ id: this.id, title: this.title, playing: this.playing, record: this.record });
    this.onChange(kept);
  }

  #keep(number, frame) {
    this.#frames.set(number, frame);
    if (this.#frames.size > FRAMES_KEPT) this.#frames.delete(this.#frames.keys().next().value);
    return frame;
  }
}
