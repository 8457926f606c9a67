// Looking through a game, on a replay page or a served one.
//
// A game has `title`, `rules`, `players`, `first`, `moves` (from move `first`, where move 0 is
// null) and `frame(number)`, which gives the position after that move. One that is being played
// also has `waitsForPerson`, `waitsForServer`, and `advance()`, which adds a roll or a bot's move.

import { toAddress } from "./address.js";
import { Chart } from "./chart.js";
import { chosenPause, connectControls, showPlace, showPlaying } from "./controls.js";
import { byId } from "./dom.js";
import { MoveList } from "./move-list.js";
import { showDecision } from "./notes.js";
import { Ranking } from "./ranking.js";
import { showArrows, showFrame, tell } from "./table.js";

const SETTING_UP = 0.06; // of the pause after a move

export class Viewer {
  game = null;
  at = 0; // the move in view
  considered = null; // another move for that decision: the picture is then of the moment before
  frame = null; // the picture in view
  #review = { notes: [] };
  #notes = new Map();
  #playback = null; // a token for the playback under way
  #list = new MoveList((number) => this.jump(number));
  #chart = new Chart((number) => this.jump(number));
  #ranking = new Ranking((number, name) => this.jump(number, name));
  #onShow;
  #onPause; // called when playback starts or stops
  #onError;

  constructor({ onShow = () => {}, onPause = () => {}, onError = reportError } = {}) {
    [this.#onShow, this.#onPause, this.#onError] = [onShow, onPause, onError];
    connectControls(this);
  }

  get last() {
    return this.game.first + this.game.moves.length - 1;
  }

  get isAtEnd() {
    return this.at >= this.last && !this.considered;
  }

  get isPlaying() {
    return this.#playback !== null;
  }

  get notes() {
    return [...this.#notes.values()];
  }

  open(game, number) {
    this.game = game;
    document.title = byId("title").textContent = game.title;
    byId("rules").innerHTML = game.rules;
    this.#review = { notes: [] };
    this.#ranking.meet(game);
    this.refresh();
    return this.jump(number);
  }

  /** Call when the game's moves have changed. */
  refresh() {
    this.#list.show(this.game.first, this.game.moves);
    this.annotate(this.#review);
  }

  /** Its `notes` hold as far as they are about this game's moves. */
  annotate(review = { notes: [] }) {
    const { first, moves } = this.game;
    const strays = ({ number, played }) => number > 0 && moves[number - first]?.name !== played;
    const end = review.notes.findIndex(strays);
    const notes = review.notes.slice(0, end < 0 ? Infinity : end);
    this.#review = { ...review, notes };
    this.#notes = new Map(notes.map((note) => [note.number, note]));
    this.#list.mark(notes);
    this.#chart.show(this.#review, this.last);
    this.#ranking.show(this.#review);
    this.#ranking.highlight(this.at);
    this.#showDecision();
  }

  /** Go to a move and stop there, unless it is the latest of a game that goes on. */
  async jump(number, considered = null) {
    if (!this.game) return;
    this.stop();
    const arrived = await this.#show(number, considered).catch(this.#onError);
    if (arrived && !considered && this.at === this.last && this.game.waitsForServer) this.#play();
  }

  toMark(direction) {
    this.#ranking.step(this.at, direction);
  }

  togglePlayback() {
    if (!this.game) return;
    if (this.#playback) this.stop();
    else this.#play({ atOnce: true });
  }

  stop() {
    this.#playback = null;
    showPlaying(false);
    this.#onPause();
  }

  async #play({ atOnce = false } = {}) {
    const playback = (this.#playback = Symbol());
    const { game } = this;
    const hasMore = () => this.at < this.last || game.waitsForServer;
    showPlaying(true);
    this.#onPause();
    try {
      if (!hasMore() && !game.waitsForPerson) await this.#show(game.first);
      for (let paused = !atOnce; playback === this.#playback && hasMore(); paused = true) {
        // A bot thinks during the pause.
        await Promise.all([paused && this.#pause(), this.at === this.last && game.advance()]);
        if (playback === this.#playback) await this.#show(this.at + 1);
      }
    } catch (error) {
      this.#onError(error);
    }
    if (playback === this.#playback) this.stop();
  }

  #pause() {
    const pause = chosenPause() * (this.frame?.settingUp ? SETTING_UP : 1);
    return new Promise((resume) => setTimeout(resume, pause));
  }

  /** False if another move was asked for before this one's picture came. */
  async #show(number, considered = null) {
    const { game, at: from } = this;
    const at = Math.max(game.first, Math.min(this.last, number));
    [this.at, this.considered] = [at, considered];
    const frame = await game.frame(considered ? at - 1 : at);
    if (
      !frame ||
      game !== this.game ||
      at !== this.at ||
      considered !== this.considered ||
      at > this.last
    )
      return false;
    this.frame = frame;
    showFrame(frame, game.players, { glide: !considered && at === from + 1 });
    if (considered) this.#compare(frame);
    showPlace(game.first, at, this.last);
    this.#list.highlight(at);
    this.#chart.point(at);
    this.#showDecision();
    this.#ranking.highlight(at);
    // At the end of a served game the address names no move, so that a reload carries on.
    toAddress({ game: game.id ?? null, move: game.id && this.isAtEnd ? null : at });
    this.#onShow(frame);
    return true;
  }

  #compare({ choices }) {
    const named = (wanted) => choices.find(({ name }) => name === wanted);
    const [played, other] = [this.#notes.get(this.at).played, this.considered].map(named);
    const words = (move, opening, colour) =>
      `${opening}${move.spots.length ? `, in ${colour}` : ""}: ${move.words}.`;
    const shown = [{ ...played, kind: "played" }];
    const told = [words(played, `Move ${this.at} as played`, "red")];
    if (other !== played) {
      shown.push({ ...other, kind: "suggested" });
      told.push(words(other, "Instead", "green"));
    }
    tell(...told);
    showArrows(shown);
    byId("board").scrollIntoView({ block: "nearest" });
  }

  #showDecision() {
    showDecision(this.at, this.#notes.get(this.at), this.considered, (number, name) =>
      this.jump(number, name),
    );
  }
}
