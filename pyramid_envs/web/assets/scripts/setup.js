// The dialog in which a game begins: which one, its options, and who sits where.

import { ask, lookInto } from "./api.js";
import { byId, html } from "./dom.js";
import { FIRST_USE, wasCancelled, withProgress } from "./notices.js";
import { labelOf, optionField, showDefault, valueOf } from "./options.js";
import { seated, showSeats } from "./seats.js";
import { PERSON, ServedGame } from "./served-game.js";
import { recall, remember, shelved } from "./shelf.js";

export class Setup {
  #record = null; // the game so far, with only those options that have been chosen
  #parent = null; // the game and the move from which this one plays on
  #checked = Promise.resolve(true);
  #preparing = null;
  #games;

  constructor(games, onBegin) {
    this.#games = games;
    byId("games").append(...games.map(gameField));
    byId("games").onchange = ({ target }) => {
      byId("options").replaceChildren();
      this.#edit(this.#asLastPlayed(target.value));
    };
    byId("options").onchange = ({ target }) => {
      const options = { ...this.#record.options, [target.name]: valueOf(target) };
      this.#edit({ ...this.#record, options });
    };
    byId("seats").onchange = () => this.#edit(this.#record);
    byId("setup-cancel").onclick = () => byId("setup").close();
    byId("setup").onclose = () => this.#preparing?.abort();
    byId("recent").onchange = ({ target }) => {
      byId("setup").close();
      location.hash = `game=${target.value}`;
    };
    byId("setup-form").onsubmit = (event) => {
      event.preventDefault();
      if (!this.#preparing) this.#begin(onBegin);
    };
  }

  /** Without a record, for a new game. With one, only the seats are left to choose. */
  open(record = null, parent = null) {
    const { game: choice } = byId("setup-form").elements;
    this.#parent = parent;
    byId("setup-title").textContent = record
      ? `Play on after move ${record.moves.length}`
      : "New game";
    byId("games").hidden = byId("options").hidden = record !== null;
    byId("recent").hidden = record !== null || shelved().length === 0;
    byId("recent").replaceChildren(
      html("option", { value: "" }, "Earlier games…"),
      ...shelved().map(recentGame),
    );
    for (const id of ["options", "seats", "setup-problem"]) byId(id).replaceChildren();
    byId("setup").showModal();
    choice.value = recall("game");
    this.#edit(record ?? this.#asLastPlayed(choice.value));
  }

  #blank(name) {
    return this.#games.find(({ blank }) => blank.game === name).blank;
  }

  #asLastPlayed(name) {
    return { ...this.#blank(name), ...recall(`settings of ${name}`) };
  }

  #edit(record) {
    this.#record = record;
    const check = async (signal) => {
      const wanted = record.players ?? [PERSON];
      const players = [...seated(), ...wanted.slice(seated().length)];
      const answer = await lookInto(record, players, signal);
      return record === this.#record && this.#show(answer, wanted);
    };
    const failed = (error) => {
      if (record !== this.#record) return false;
      // Options that were remembered may no longer do, and there is no field yet to mend them in.
      const isStuck = !this.#parent && !byId("options").firstChild && "players" in record;
      if (isStuck) this.#edit(this.#blank(record.game));
      return this.#complain(error);
    };
    // One at a time: overlapping requests would each wait for a new worker process.
    this.#checked = this.#checked.then(() => withProgress("Looking for bots", check).catch(failed));
  }

  /** False if a seat's bot cannot play. */
  #show(answer, wanted) {
    // Fields stay in place, so that none loses the focus. Those left alone follow their defaults.
    answer.options.forEach((option, index) => {
      const field = byId("options").children[index];
      if (!field) byId("options").append(optionField(option));
      else if (this.#record.options[option.name] === undefined)
        showDefault(field.control, option.value);
    });
    const message = showSeats(answer, wanted);
    this.#complain({ message });
    return !message;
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

  async #begin(onBegin) {
    const prepare = async (signal, report) => {
      this.#edit(this.#record);
      if (!(await this.#checked)) return null;
      const record = { ...this.#record, players: seated() };
      const body = JSON.stringify({ ...record, moves: [] });
      const bots = [...new Set(record.players)].filter((name) => name !== PERSON);
      for (const [done, bot] of bots.entries()) {
        report(`Preparing ${bot}. ${FIRST_USE}`, (done + 0.5) / (bots.length + 1));
        await ask("POST", "prepare", { query: { bot }, body, signal });
      }
      const game = await ServedGame.create(JSON.stringify(record), signal, this.#parent);
      signal.throwIfAborted();
      if (!this.#parent) {
        remember("game", record.game);
        remember(`settings of ${record.game}`, {
          options: record.options,
          players: record.players,
        });
      }
      return game;
    };
    byId("begin").disabled = true;
    this.#preparing = new AbortController();
    const game = await withProgress(
      `Preparing the game. ${FIRST_USE}`,
      prepare,
      this.#preparing,
    ).catch((error) => this.#complain(error));
    this.#preparing = null;
    byId("begin").disabled = false;
    if (game && byId("setup").open) onBegin(game);
  }
}

function gameField({ title, summary, blank }, index) {
  const radio = html("input", { type: "radio", name: "game", value: blank.game, checked: !index });
  return html("label", {}, radio, html("b", {}, title), html("small", {}, summary));
}

function recentGame({ id, title, record, players, standing, time }) {
  const when =
    time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const facts = [title, players?.join(" v "), `move ${record.moves.length}`, standing, when];
  return html("option", { value: id }, facts.filter(Boolean).join(" · "));
}
