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
import { showDecision, showMarked } from "./notes.js";
import { showArrows, showFrame, tell } from "./table.js";

const SETTING_UP = 0.06; // of the pause after a move

export class Viewer {
  game = null;
  at = 0; // the move in view
  considered = null; // another move for that decision: the picture is then of the moment before
  #notes = new Map();
  #frame = null;
  #playback = null; // a token for the playback under way
  #list = new MoveList((number) => this.jump(number));
  #chart = new Chart((number) => this.jump(number));
  #onShow;
  #onError;

  constructor({ onShow = () => {}, onError = reportError } = {}) {
    [this.#onShow, this.#onError] = [onShow, onError];
    connectControls(this);
  }

  get last() {
    return this.game.first + this.game.moves.length - 1;
  }

  get notes() {
    return [...this.#notes.values()];
  }

  open(game, number) {
    this.game = game;
    document.title = byId("title").textContent = game.title;
    byId("rules").innerHTML = game.rules;
    this.annotate([]);
    this.refresh();
    return this.jump(number);
  }

  /** Call when the game's moves have changed. Notes after move `kept` no longer hold. */
  refresh(kept = Infinity) {
    this.#list.show(this.game.first, this.game.moves);
    if (this.#notes.size) this.annotate(this.notes.filter(({ number }) => number <= kept));
  }

  annotate(notes, measure = byId("measure").textContent) {
    this.#notes = new Map(notes.map((note) => [note.number, note]));
    byId("measure").textContent = measure;
    this.#list.mark(notes);
    this.#chart.show(notes, this.last);
    showMarked(notes, (number, name) => this.jump(number, name));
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
    const ahead = this.notes.filter(
      ({ number, mark }) => mark && (number - this.at) * direction > 0,
    );
    const note = ahead.at(direction > 0 ? 0 : -1);
    if (note) this.jump(note.number, note.preferred);
  }

  togglePlayback() {
    if (!this.game) return;
    if (this.#playback) this.stop();
    else this.#play({ atOnce: true });
  }

  stop() {
    this.#playback = null;
    showPlaying(false);
  }

  async #play({ atOnce = false } = {}) {
    const playback = (this.#playback = Symbol());
    const { game } = this;
    const hasMore = () => this.at < this.last || game.waitsForServer;
    showPlaying(true);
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
    const pause = chosenPause() * (this.#frame?.settingUp ? SETTING_UP : 1);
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
    this.#frame = frame;
    showFrame(frame, game.players, { glide: !considered && at === from + 1 });
    if (considered) this.#compare(frame);
    showPlace(game.first, at, this.last);
    this.#list.highlight(at);
    this.#chart.point(at);
    this.#showDecision();
    toAddress({ move: at });
    this.#onShow(frame);
    return true;
  }

  #compare({ choices }) {
    const named = (wanted) => choices.find(({ name }) => name === wanted);
    const [played, other] = [this.#notes.get(this.at).played, this.considered].map(named);
    const shown = [
      { ...played, kind: "played", words: `Move ${this.at} as played, in red: ${played.words}.` },
    ];
    if (other !== played)
      shown.push({ ...other, kind: "suggested", words: `Instead, in green: ${other.words}.` });
    tell(...shown.map(({ words }) => words));
    showArrows(shown);
    byId("table").scrollIntoView({ block: "nearest" });
  }

  #showDecision() {
    showDecision(this.at, this.#notes.get(this.at), this.considered, (number, name) =>
      this.jump(number, name),
    );
  }
}
