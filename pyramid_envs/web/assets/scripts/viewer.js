// Looking through a line of a game, on a replay page or a served one.
//
// A line has `title`, `rules`, `players`, `first`, `moves` (from move `first`, where move 0 is
// null) and `frame(number)`, which gives the position after that move. One that is being played
// also has `waitsForPerson`, `waitsForServer`, and `advance()`, which adds a roll or a bot's move.

import { Chart } from "./chart.js";
import { chosenPause, connectControls, showPlace, showPlaying } from "./controls.js";
import { byId } from "./dom.js";
import { MoveList } from "./move-list.js";
import { showDecision } from "./notes.js";
import { Ranking } from "./ranking.js";
import { showArrows, showFrame, tell } from "./table.js";

const SETTING_UP = 0.06; // of the pause after a move

export class Viewer {
  line = null;
  at = 0; // the move in view
  considered = null; // another move for that decision: the picture is then of the moment before
  frame = null; // the picture in view
  #notes = new Map();
  #isPartial = false;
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
    return this.line.first + this.line.moves.length - 1;
  }

  get isAtEnd() {
    return this.at >= this.last && !this.considered;
  }

  get isPlaying() {
    return this.#playback !== null;
  }

  /** Then `annotate` it, and `jump` to a move. */
  open(line) {
    this.line = line;
    document.title = byId("title").textContent = line.title;
    byId("rules").innerHTML = line.rules;
    this.#ranking.meet(line);
    this.#list.show(line.first, line.moves);
  }

  /** Call when the line has grown. */
  refresh() {
    this.#list.show(this.line.first, this.line.moves);
    if (this.isPlaying) return;
    showPlace(this.line.first, this.at, this.last); // a bot may answer after a pause has begun
    this.#onPause();
  }

  /** A `review` has `notes` on this line's moves. One that `isPartial` stops before the last. */
  annotate(review) {
    this.#notes = new Map(review.notes.map((note) => [note.number, note]));
    this.#isPartial = review.isPartial;
    this.#list.mark(review.notes);
    this.#chart.show(review, this.last);
    this.#ranking.show(review);
    this.#ranking.highlight(this.at);
    this.#showDecision();
  }

  /** Go to a move and stop there, unless it is the latest of a line that goes on. */
  async jump(number, considered = null) {
    if (!this.line) return;
    this.stop();
    const arrived = await this.#show(number, considered).catch(this.#onError);
    if (arrived && !considered && this.at === this.last && this.line.waitsForServer) this.#play();
  }

  /** Show the secrets of the person to move. That picture is not kept. */
  async reveal() {
    const { line, at } = this;
    const frame = await line.ask("position", at, { reveal: "" });
    if (line !== this.line || at !== this.at) return;
    showFrame((this.frame = frame), line.players);
    this.#onShow(frame);
  }

  toMark(direction) {
    this.#ranking.step(this.at, direction);
  }

  togglePlayback() {
    if (!this.line) return;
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
    const { line } = this;
    const hasMore = () => this.at < this.last || line.waitsForServer;
    showPlaying(true);
    this.#onPause();
    try {
      if (!hasMore() && !line.waitsForPerson) await this.#show(line.first);
      for (let paused = !atOnce; playback === this.#playback && hasMore(); paused = true) {
        // A bot thinks during the pause.
        await Promise.all([paused && this.#pause(), this.at === this.last && line.advance()]);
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
    const { line, at: from } = this;
    const at = Math.max(line.first, Math.min(this.last, number));
    if (at === line.first) considered = null;
    [this.at, this.considered] = [at, considered];
    const frame = await line.frame(considered ? at - 1 : at);
    if (!frame || line !== this.line || at !== this.at || considered !== this.considered)
      return false;
    if (considered && !frame.choices.some(({ name }) => name === considered)) return this.#show(at);
    this.frame = frame;
    showFrame(frame, line.players, { glide: !considered && at === from + 1 });
    if (considered) this.#compare(frame);
    showPlace(line.first, at, this.last);
    this.#list.highlight(at);
    this.#chart.point(at);
    this.#showDecision();
    this.#ranking.highlight(at);
    this.#onShow(frame);
    return true;
  }

  #compare({ choices }) {
    const named = (wanted) => choices.find(({ name }) => name === wanted);
    const made = this.line.moves[this.at - this.line.first];
    const [played, other] = [made.name, this.considered].map(named);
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
    const { at, considered } = this;
    const consider = (name) => this.jump(at, name);
    showDecision(at, this.#notes.get(at), this.#isPartial, considered, consider);
  }
}
