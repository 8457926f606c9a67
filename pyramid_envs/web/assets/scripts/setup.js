// The dialog in which a game begins: which one, its options, and who sits where.
//
// What the person has chosen is held here, and only they change it. The fields show it, and the
// server's answers say whether it will do.

import { ask, lookInto } from "./api.js";
import { byId, html } from "./dom.js";
import { PERSON } from "./line.js";
import { FIRST_USE, wasCancelled, withProgress } from "./notices.js";
import { labelOf, optionField, showDefault, valueOf } from "./options.js";
import { complaint, showSeats } from "./seats.js";
import { recall, remember } from "./settings.js";

export class Setup {
  #record = null; // with only those options that have been chosen
  #players = []; // by seat, including seats that have been taken away
  #fit = null; // the server's last answer: how many `seats` there are, and which `bots` can play
  #keep = null; // remembers the choices for the next opening
  #onBegin = null;
  #checked = Promise.resolve(true);
  #checks = 0;
  #preparing = null;
  #playingOn = new Map(); // by game, the players that were chosen and have not yet played
  #games;
  #onNewGame;

  constructor(games, onNewGame) {
    [this.#games, this.#onNewGame] = [games, onNewGame];
    byId("games").append(...games.map(gameField));
    byId("games").onchange = ({ target }) => {
      this.#chooseGame(target.value);
      this.#keep();
      this.#check();
    };
    byId("options").oninput = ({ target }) => {
      this.#record.options[target.name] = valueOf(target);
      this.#keep();
    };
    byId("options").onchange = (event) => (byId("options").oninput(event), this.#check());
    byId("setup-cancel").onclick = () => byId("setup").close();
    byId("setup").onclose = () => this.#preparing?.abort();
    byId("setup-form").onsubmit = (event) => {
      event.preventDefault();
      if (!this.#preparing) this.#begin();
    };
  }

  newGame() {
    const { blank } = this.#entry(recall("game")) ?? this.#games[0];
    this.#players = recall(`settings of ${blank.game}`)?.players ?? [];
    this.#keep = () => {
      const { game, options } = this.#record;
      remember("game", game);
      remember(`settings of ${game}`, { options, players: this.#players });
    };
    this.#onBegin = this.#onNewGame;
    this.#chooseGame(blank.game);
    this.#open("New game", true);
  }

  /** After `number` moves of the game `id`, whose record this is. Only the seats are left to choose. */
  playOn(record, number, id, onBegin) {
    this.#record = record;
    this.#players = this.#playingOn.get(id) ?? [...record.players];
    this.#fit = { seats: record.players.length, bots: [], objections: {} };
    this.#keep = () => this.#playingOn.set(id, this.#players);
    this.#onBegin = ({ players }) => (this.#playingOn.delete(id), onBegin(players));
    byId("options").replaceChildren();
    this.#open(`Play on after move ${number}`, false);
  }

  get #seated() {
    return Array.from(
      { length: this.#fit.seats },
      (_, seat) => this.#players[seat] ?? (seat ? "heuristic" : PERSON),
    );
  }

  #entry(name) {
    return this.#games.find(({ blank }) => blank.game === name);
  }

  /** Each game has its own options. The players stay. */
  #chooseGame(name) {
    const { blank, options } = this.#entry(name);
    const last = recall(`settings of ${name}`)?.options ?? {};
    const chosen = Object.fromEntries(options.map(({ name }) => [name, last[name]]));
    this.#record = { ...blank, options: chosen };
    this.#fit = { seats: 2, bots: [], objections: {} };
    byId("games").querySelector(`[value="${CSS.escape(name)}"]`).checked = true;
    byId("options").replaceChildren(...options.map((each) => optionField(each, chosen[each.name])));
  }

  #open(title, isNew) {
    byId("setup-title").textContent = title;
    for (const id of ["games", "options", "open-instead"]) byId(id).hidden = !isNew;
    for (const id of ["seats", "setup-problem"]) byId(id).replaceChildren();
    this.#showSeats();
    byId("setup").showModal();
    this.#check();
  }

  #showSeats() {
    showSeats(this.#seated, this.#fit, (seat, name, isFinished) => {
      this.#players[seat] = name;
      this.#keep();
      if (isFinished) this.#check();
    });
  }

  /** Whether the choices will do. If not, the dialog says why. */
  #check() {
    const check = ++this.#checks;
    const work = async (signal) => {
      if (check !== this.#checks) return false;
      const fit = await lookInto(this.#record, this.#players.filter(Boolean), signal);
      if (check !== this.#checks) return false;
      this.#fit = fit;
      for (const { name, value } of byId("options").hidden ? [] : fit.options)
        if (this.#record.options[name] === undefined)
          showDefault(byId("options").elements[name], value);
      this.#showSeats();
      const message = complaint(this.#seated, fit);
      this.#complain({ message });
      return !message;
    };
    const failed = (error) => check === this.#checks && this.#complain(error);
    // One at a time: overlapping requests would each wait for a new worker process.
    const next = () => withProgress("Looking for bots", work).catch(failed);
    return (this.#checked = this.#checked.then(next));
  }

  /** Options and games are called what the dialog calls them. */
  #complain(error) {
    const names = new Map(this.#games.map(({ blank, title }) => [blank.game, title]));
    for (const { name } of byId("options").elements) names.set(name, labelOf(name));
    byId("setup-problem").textContent = wasCancelled(error)
      ? "Cancelled."
      : error.message.replace(/(?<![\w/:])\w+(?![\w/])/g, (word) => names.get(word) ?? word);
    return false;
  }

  async #begin() {
    const prepare = async (signal, report) => {
      if (!(await this.#check())) return null;
      const check = this.#checks;
      const given = { ...this.#record, players: this.#seated, moves: [] };
      const bots = [...new Set(given.players)].filter((name) => name !== PERSON);
      for (const [done, bot] of bots.entries()) {
        report(`Preparing ${bot}. ${FIRST_USE}`, (done + 0.5) / (bots.length + 1));
        await ask("prepare", { record: given, query: { bot }, signal });
      }
      const { record } = await ask("line", { record: given, signal }); // with every option in it
      return check === this.#checks ? record : prepare(signal, report);
    };
    byId("begin").disabled = true;
    this.#preparing = new AbortController();
    const record = await withProgress(
      `Preparing the game. ${FIRST_USE}`,
      prepare,
      this.#preparing,
    ).catch((error) => this.#complain(error));
    this.#preparing = null;
    byId("begin").disabled = false;
    if (record && byId("setup").open) this.#onBegin(record);
  }
}

function gameField({ title, summary, blank }) {
  const radio = html("input", { type: "radio", name: "game", value: blank.game });
  return html("label", {}, radio, html("b", {}, title), html("small", {}, summary));
}
