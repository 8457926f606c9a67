// The dialog in which a game begins: which one, its options, and who sits where.

import { ask } from "./api.js";
import { byId, html } from "./dom.js";
import { wasCancelled, withProgress } from "./notices.js";
import { optionField, valueOf } from "./options.js";
import { seated, showSeats } from "./seats.js";
import { PERSON, ServedGame } from "./served-game.js";
import { shelved } from "./shelf.js";

export const FIRST_USE = "The first use of a game or a bot compiles it.";

export class Setup {
  #record = null; // the game so far, with only those options that have been chosen
  #wasPlayed = false; // on this page, so that its players are more than names
  #checked = Promise.resolve(true);
  #preparing = null;
  #games;

  constructor(games, onBegin) {
    this.#games = games;
    byId("games").append(...games.map(gameField));
    byId("games").onchange = ({ target }) => this.#edit(games[target.value].blank);
    byId("options").onchange = ({ target }) => {
      this.#edit({
        ...this.#record,
        options: { ...this.#record.options, [target.name]: valueOf(target) },
      });
    };
    byId("setup-cancel").onclick = () => byId("setup").close();
    byId("setup").onclose = () => this.#preparing?.abort();
    byId("recent").onchange = ({ target }) => (location.hash = `game=${target.value}`);
    byId("setup-form").onsubmit = (event) => {
      event.preventDefault();
      this.#begin(onBegin);
    };
  }

  /** Without a record, for a new game. With one, only the seats are left to choose. */
  open(record = null, wasPlayed = false) {
    this.#wasPlayed = wasPlayed;
    byId("setup-title").textContent = record
      ? `Play on after move ${record.moves.length}`
      : "New game";
    byId("games").hidden = byId("options").hidden = record !== null;
    byId("recent").hidden = record !== null || shelved().length === 0;
    byId("recent").replaceChildren(
      html("option", { value: "" }, "Earlier games…"),
      ...shelved().map(recentGame),
    );
    byId("options").replaceChildren();
    byId("seats").replaceChildren();
    byId("setup").showModal();
    this.#edit(record ?? this.#games[byId("setup-form").elements.game.value].blank);
  }

  #edit(record) {
    if (record.game !== this.#record?.game) byId("options").replaceChildren();
    this.#record = record;
    const body = JSON.stringify({ ...record, players: undefined, moves: [] });
    const check = async (signal) => {
      const answer = await ask("POST", "setup", { body, signal });
      if (record === this.#record) this.#show(answer);
      return true;
    };
    // One at a time: overlapping requests would each wait for a new worker process.
    this.#checked = this.#checked.then(() =>
      withProgress("Looking for bots", check).catch(complain),
    );
  }

  #show({ options, seats, bots, opponent }) {
    byId("setup-problem").textContent = "";
    // Fields stay in place, so that none loses the focus. Those left alone follow their defaults.
    options.forEach((option, index) => {
      const field = byId("options").children[index];
      if (!field) byId("options").append(optionField(option));
      else if (!(option.name in this.#record.options) && Array.isArray(option.value)) {
        field.control.value = option.value.join(", ");
      }
    });
    const canSit = (name) => this.#wasPlayed || name === PERSON || bots.includes(name);
    const wanted = (this.#record.players ?? [PERSON]).map((name) => (canSit(name) ? name : null));
    showSeats({ seats, bots, opponent }, wanted);
  }

  async #begin(onBegin) {
    if (!(await this.#checked)) return this.#edit(this.#record);
    if (byId("begin").disabled) return;
    const record = { ...this.#record, players: seated() };
    const bots = [...new Set(record.players)].filter((name) => name !== PERSON);
    const prepare = async (signal, report) => {
      const body = JSON.stringify({ ...record, moves: [] });
      for (const [done, bot] of bots.entries()) {
        report(`Preparing ${bot}. ${FIRST_USE}`, (done + 0.5) / (bots.length + 1));
        await ask("POST", "prepare", { query: { bot }, body, signal });
      }
      return ServedGame.create(JSON.stringify(record), true, signal);
    };
    byId("begin").disabled = true;
    this.#preparing = new AbortController();
    const words = `Preparing the game. ${FIRST_USE}`;
    const game = await withProgress(words, prepare, this.#preparing).catch(complain);
    byId("begin").disabled = false;
    if (game) onBegin(game);
  }
}

function complain(error) {
  byId("setup-problem").textContent = wasCancelled(error) ? "Cancelled." : error.message;
  return false;
}

function gameField({ title, summary }, index) {
  const radio = html("input", {
    type: "radio",
    name: "game",
    value: String(index),
    checked: index === 0,
  });
  return html("label", {}, radio, html("b", {}, title), html("small", {}, summary));
}

function recentGame({ id, title, record }) {
  return html("option", { value: id }, `${title}, ${record.moves.length} moves`);
}
